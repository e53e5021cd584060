package io.walhouse.it.model;

import io.walhouse.it.support.Pipeline;
import io.walhouse.it.support.QuickStart;
import io.walhouse.it.support.Settings;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.Server;
import java.util.Map;
import java.util.stream.Stream;

/** The built jar under default settings. */
final class StandaloneSubject extends Subject {
  private final StandalonePipeline pipeline;

  StandaloneSubject(Settings settings, Bug bug, Diary diary) {
    super(settings, bug, diary);
    pipeline = new StandalonePipeline(settings);
  }

  @Override
  Pipeline pipeline() {
    return pipeline;
  }

  @Override
  Debugger launch() {
    return Debugger.attach(
        flag ->
            pipeline.launch(Stream.concat(QuickStart.FLAGS.stream(), Stream.of(flag)).toList()));
  }

  @Override
  void kill() {
    pipeline.crash();
    diary.write(pipeline.log());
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
    diary.write(pipeline.log());
    pipeline.close();
  }
}
