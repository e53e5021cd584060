package io.walhouse.bench;

import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.WalhouseProcess;

/** The standalone jar with its default settings. */
record WalhousePipeline(Arena arena) implements Pipeline {
  @Override
  public void prepare() {
    if (!arena.load().isBacklog()) {
      return;
    }
    try (var process =
        WalhouseProcess.start(WalhouseProcess.environment(arena.source(), arena.target()), "run")) {
      process.awaitOutput(WalhouseProcess.STREAMING);
      Comparison.ofTable(arena.source(), arena.target(), arena.table()).awaitEqual(process);
      if (process.terminate() != 0) {
        throw new IllegalStateException("Walhouse did not stop cleanly:\n" + process.output());
      }
    }
  }

  @Override
  public Run launch() {
    var environment = WalhouseProcess.environment(arena.source(), arena.target());
    return new ProcessRun(WalhouseProcess.start(null, environment, arena.jarFlags(), "run"));
  }

  @Override
  public Destination destination() {
    return new TableDestination(arena, arena.table(), arena.table() + "_current");
  }
}
