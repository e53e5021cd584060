package io.walhouse.sink;

import io.walhouse.contract.Initializer;
import io.walhouse.contract.JmxName;
import io.walhouse.contract.Losses;
import io.walhouse.contract.Release;
import io.walhouse.sink.flow.Pipeline;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adapts a {@link Pipeline} to Connect. When {@code put} throws a {@link RetriableException}, the
 * host must offer the same records again.
 */
public final class ClickHouseSinkTask extends SinkTask {
  private static final Logger LOG = LoggerFactory.getLogger(ClickHouseSinkTask.class);
  private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(10);
  private static final Duration COMMIT_PATIENCE = Duration.ofSeconds(2);

  private Pipeline pipeline;
  private boolean inWorker;
  private volatile @Nullable JmxName bean;

  @Override
  public String version() {
    return Release.version();
  }

  @Initializer
  @Override
  public void start(Map<String, String> settings) {
    SinkConfig config = new SinkConfig(settings);
    Losses.of(settings).forEach(loss -> LOG.warn("{}", loss));
    inWorker = config.isInWorker();
    pipeline = new Pipeline(config, context);
    bean = JmxName.register("sink", config.name(), new StatusBean(pipeline::status));
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    pipeline.assign(partitions);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    pipeline.put(records);
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    // A worker commits seldom, and does not say which commit is the last before it takes the
    // partitions away. Rows confirmed after that one would be written again.
    if (inWorker) {
      pipeline.drain(COMMIT_PATIENCE);
    }
    return pipeline.confirmed(offsets);
  }

  /** Waits a while for ClickHouse. {@link #preCommit} tells how far it got. */
  @Override
  public void flush(Map<TopicPartition, OffsetAndMetadata> offsets) {
    pipeline.drain(FLUSH_PATIENCE);
    pipeline.checkHealth();
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    pipeline.drain(inWorker ? COMMIT_PATIENCE : FLUSH_PATIENCE);
    pipeline.revoke(partitions);
  }

  @Override
  public void stop() {
    JmxName started = bean;
    if (started != null) {
      bean = null;
      started.unregister();
      pipeline.close();
    }
  }

  /** May be called from any thread once the task has started. */
  public SinkStatus status() {
    return pipeline.status();
  }
}
