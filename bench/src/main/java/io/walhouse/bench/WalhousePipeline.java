package io.walhouse.bench;

import io.walhouse.testkit.Scratch;
import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import java.util.Map;

/** The standalone jar with its default settings. */
class WalhousePipeline implements Pipeline {
  final Arena arena;
  final Map<String, String> environment;
  private final Scratch directory = new Scratch("bench");

  WalhousePipeline(Arena arena) {
    this.arena = arena;
    environment = WalhouseProcess.environment(arena.source(), arena.target());
    environment.putAll(arena.work().mapping().install(directory));
  }

  @Override
  public void prepare() {
    if (!arena.work().load().isBacklog()) {
      return;
    }
    try (var process = WalhouseProcess.start(directory.path(), environment, "run")) {
      process.awaitOutput(WalhouseProcess.STREAMING);
      awaitBackfills();
      if (process.terminate() != 0) {
        throw new IllegalStateException("Walhouse did not stop cleanly:\n" + process.output());
      }
    }
  }

  void awaitBackfills() {
    try (var wait = WalhouseProcess.start(environment, "backfill", "--wait")) {
      if (wait.awaitExit(Pipeline.TIMEOUT) != 0) {
        throw new IllegalStateException("The backfills did not complete:\n" + wait.output());
      }
    }
  }

  WalhouseProcess start(String... arguments) {
    return WalhouseProcess.start(directory.path(), environment, arena.work().jarFlags(), arguments);
  }

  @Override
  public Run launch() {
    return new ProcessRun(start("run"));
  }

  @Override
  public List<Copy> copies() {
    return arena.tables().stream().flatMap(arena.work().mapping()::copies).toList();
  }

  @Override
  public void close() {
    directory.close();
  }
}
