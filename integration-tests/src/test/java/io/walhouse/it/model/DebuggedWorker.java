package io.walhouse.it.model;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.KafkaBroker;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.Server;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The built plugins in a worker of their own, on a broker of its own. */
final class DebuggedWorker extends DebuggedHost {
  private final int debuggerPort = Ports.free();
  private final KafkaBroker broker = KafkaBroker.start();
  private final ConnectWorker worker =
      SharedCluster.group(broker)
          .withSettings(SharedCluster.QUICK)
          .withJvmFlags("-XX:TieredStopAtLevel=1", Debugger.flagFor(debuggerPort))
          .start();
  private final ConnectPipeline pipeline;

  DebuggedWorker(PipelineSettings settings, Set<PlantedBug> bugs, EventLog events) {
    super(settings, bugs, events);
    settings.sink.put(
        "shared.sources",
        settings.sources().stream().map(source -> source.postgres.name()).collect(joining(",")));
    pipeline = new ConnectPipeline(settings, worker.rest());
  }

  @Override
  PipelineUnderTest pipeline() {
    return pipeline;
  }

  @Override
  Debugger launch() {
    if (worker.isAlive()) {
      pipeline.launch();
    } else {
      worker.restart();
    }
    return Debugger.attach(debuggerPort);
  }

  @Override
  void kill() {
    worker.kill();
    events.write(worker.output());
  }

  @Override
  void assertAlive() {
    assertThat(worker.isAlive()).as("the worker runs").isTrue();
  }

  @Override
  Map<String, Server> ownServers() {
    return Map.of("the broker", broker);
  }

  /** After an outage the sink may have minutes of DDL and copies to go through. */
  @Override
  void awaitDelivery() {
    String read = settings.sinkSettings().get("topics.regex");
    try (var admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
      Map<TopicPartition, OffsetSpec> latest =
          Unchecked.get(() -> admin.listTopics().names().get()).stream()
              .filter(topic -> topic.matches(read))
              .collect(toMap(topic -> new TopicPartition(topic, 0), topic -> OffsetSpec.latest()));
      var ends = Unchecked.get(() -> admin.listOffsets(latest).all().get());
      await("the sink to catch up")
          .pollInterval(Duration.ofSeconds(1))
          .atMost(Waits.PATIENCE.multipliedBy(5))
          .untilAsserted(
              () -> {
                var committed =
                    admin
                        .listConsumerGroupOffsets("connect-" + pipeline.sink())
                        .partitionsToOffsetAndMetadata()
                        .get();
                assertThat(ends.keySet())
                    .as("topics with unread records")
                    .noneMatch(
                        topic ->
                            committed.getOrDefault(topic, new OffsetAndMetadata(0)).offset()
                                < ends.get(topic).offset());
              });
    }
  }

  /** A command whose worker is killed cannot resume the connector that it has stopped. */
  @Override
  void recoverFromFailedCommand() {
    for (PipelineSettings source : settings.sources()) {
      Waits.await("the worker")
          .pollInterval(Duration.ofMillis(500))
          .ignoreExceptions()
          .untilAsserted(() -> worker.rest().resume(pipeline.connector(source)));
    }
  }

  @Override
  public void close() {
    kill();
    worker.close();
    broker.close();
  }
}
