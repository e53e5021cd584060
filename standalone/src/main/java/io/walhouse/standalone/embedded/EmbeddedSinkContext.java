package io.walhouse.standalone.embedded;

import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/** The sink's view of the standalone. There is no consumer to steer, and commits are continuous. */
record EmbeddedSinkContext(
    Map<String, String> configs,
    TopicPartition partition,
    ErrantRecordReporter errantRecordReporter,
    LongConsumer rewinds)
    implements SinkTaskContext {

  @Override
  public Set<TopicPartition> assignment() {
    return Set.of(partition);
  }

  @Override
  public void timeout(long millis) {}

  @Override
  public void requestCommit() {}

  @Override
  public void offset(Map<TopicPartition, Long> offsets) {
    offsets.forEach(this::offset);
  }

  @Override
  public void offset(TopicPartition any, long offset) {
    rewinds.accept(offset);
  }

  @Override
  public void pause(TopicPartition... partitions) {}

  @Override
  public void resume(TopicPartition... partitions) {}

  @Override
  public @Nullable PluginMetrics pluginMetrics() {
    return null;
  }
}
