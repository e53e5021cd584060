package io.walhouse.sink;

import io.walhouse.contract.config.LossySettings;
import io.walhouse.contract.runtime.Initializer;
import io.walhouse.contract.runtime.JmxName;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.sink.write.SinkWriter;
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
 * Adapts a {@link SinkWriter} to Connect. When {@code put} throws a {@link RetriableException}, the
 * host must offer the same records again.
 */
public final class ClickHouseSinkTask extends SinkTask {
  private static final Logger LOG = LoggerFactory.getLogger(ClickHouseSinkTask.class);
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(2);

  private final HostCapabilities host;
  private SinkWriter writer;

  private volatile @Nullable JmxName bean;

  /** For a Connect worker. */
  public ClickHouseSinkTask() {
    this(HostCapabilities.CONNECT_WORKER);
  }

  public ClickHouseSinkTask(HostCapabilities host) {
    this.host = host;
  }

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  @Initializer
  @Override
  public void start(Map<String, String> settings) {
    SinkConfig config = new SinkConfig(settings);
    LossySettings.of(settings).forEach(loss -> LOG.warn("{}", loss));

    writer = new SinkWriter(config, context, host);
    bean = JmxName.register("sink", config.name(), new SinkStatusBean(writer::status));
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    writer.assign(partitions);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    writer.put(records);
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    // A worker commits seldom, and does not say which commit is the last before it takes the
    // partitions away. Rows confirmed after that one would be written again.
    if (host.commitsSeldom()) {
      writer.drain(COMMIT_TIMEOUT);
    }
    return writer.confirmed(offsets);
  }

  /** Waits a while for ClickHouse. {@link #preCommit} tells how far it got. */
  @Override
  public void flush(Map<TopicPartition, OffsetAndMetadata> offsets) {
    writer.drain(FLUSH_TIMEOUT);
    writer.checkHealth();
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    writer.drain(host.commitsSeldom() ? COMMIT_TIMEOUT : FLUSH_TIMEOUT);
    writer.revoke(partitions);
  }

  @Override
  public void stop() {
    JmxName started = bean;
    if (started != null) {
      bean = null;
      started.unregister();
      writer.close();
    }
  }

  /** May be called from any thread once the task has started. */
  public SinkStatus status() {
    return writer.status();
  }
}
