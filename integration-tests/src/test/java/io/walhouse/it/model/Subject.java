package io.walhouse.it.model;

import io.walhouse.it.support.QuickStart;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The built jar under default settings, through all its lives. It must never end by itself. */
final class Subject implements AutoCloseable {
  private static final Duration POINT_PATIENCE = Duration.ofSeconds(6);

  private final Map<String, String> environment;
  private final Bug bug;
  private final Consumer<String> log;
  private WalhouseProcess process;
  private Debugger debugger;

  /** {@code log} gets the output of each life when it is over. */
  Subject(Map<String, String> environment, Bug bug, Consumer<String> log) {
    this.environment = environment;
    this.bug = bug;
    this.log = log;
    launch();
  }

  private void launch() {
    debugger =
        Debugger.attach(
            flag -> {
              List<String> flags = new ArrayList<>(QuickStart.FLAGS);
              flags.add(flag);
              process = WalhouseProcess.start(null, environment, flags, "run");
            });
    bug.plant(debugger);
    debugger.go();
  }

  WalhouseProcess process() {
    debugger.check();
    process.assertAlive();
    return process;
  }

  void awaitStreaming() {
    Waits.await("streaming").until(() -> process().output().contains(WalhouseProcess.STREAMING));
  }

  void killAndRestart() {
    process().kill();
    close();
    launch();
  }

  /**
   * Kills it at that entry of the point, or anywhere if it does not come. Returns whether it did.
   */
  boolean killAndRestartAt(CrashPoint point, int entry) {
    var left = new AtomicInteger(entry);
    debugger.onEntry(
        point.method,
        thread -> {
          if (left.get() == 1) {
            thread.virtualMachine().suspend();
          }
          left.decrementAndGet();
        });
    Waits.await("streaming")
        .until(() -> left.get() <= 0 || process().output().contains(WalhouseProcess.STREAMING));
    Instant deadline = Instant.now().plus(POINT_PATIENCE);
    Waits.await(point.name()).until(() -> left.get() <= 0 || Instant.now().isAfter(deadline));
    boolean reached = left.get() <= 0;
    killAndRestart();
    return reached;
  }

  @Override
  public void close() {
    log.accept(process.output());
    process.close();
  }
}
