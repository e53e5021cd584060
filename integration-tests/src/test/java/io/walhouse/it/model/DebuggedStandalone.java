package io.walhouse.it.model;

import io.walhouse.it.support.FastJvmStart;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.Server;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The built jar under default settings. */
final class DebuggedStandalone extends DebuggedHost {
  private final StandalonePipeline pipeline;

  DebuggedStandalone(PipelineSettings settings, Set<PlantedBug> bugs, EventLog events) {
    super(settings, bugs, events);
    pipeline = new StandalonePipeline(settings);
  }

  @Override
  PipelineUnderTest pipeline() {
    return pipeline;
  }

  @Override
  Debugger launch() {
    return Debugger.attach(
        flag ->
            pipeline.launch(Stream.concat(FastJvmStart.FLAGS.stream(), Stream.of(flag)).toList()));
  }

  @Override
  void kill() {
    pipeline.crash();
    events.write(pipeline.log());
    pipeline.process().close();
  }

  @Override
  void assertAlive() {
    pipeline.assertHealthy();
  }

  @Override
  Map<String, Server> ownServers() {
    return Map.of();
  }

  @Override
  void awaitDelivery() {}

  @Override
  void recoverFromFailedCommand() {}

  @Override
  public void close() {
    events.write(pipeline.log());
    pipeline.close();
  }
}
