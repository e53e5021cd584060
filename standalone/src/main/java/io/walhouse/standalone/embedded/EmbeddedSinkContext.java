package io.walhouse.standalone.embedded;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/** The sink's view of the standalone. There is no consumer to steer, and commits are continuous. */
record EmbeddedSinkContext(Map<String, String> configs, ErrantRecordReporter errantRecordReporter)
    implements SinkTaskContext {

  @Override
  public Set<TopicPartition> assignment() {
    return Set.of(SinkDriver.PARTITION);
  }

  @Override
  public void timeout(long millis) {}

  @Override
  public void requestCommit() {}

  @Override
  public void offset(Map<TopicPartition, Long> offsets) {
    throw noConsumer();
  }

  @Override
  public void offset(TopicPartition partition, long offset) {
    throw noConsumer();
  }

  @Override
  public void pause(TopicPartition... partitions) {
    throw noConsumer();
  }

  @Override
  public void resume(TopicPartition... partitions) {
    throw noConsumer();
  }

  @Override
  public @Nullable PluginMetrics pluginMetrics() {
    return null;
  }

  private static UnsupportedOperationException noConsumer() {
    return new UnsupportedOperationException("The standalone has no Kafka consumer");
  }
}
