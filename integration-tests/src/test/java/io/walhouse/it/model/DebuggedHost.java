package io.walhouse.it.model;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.testkit.Server;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ConditionFactory;

/** The JVM that runs the connectors, through all its lives. They must never end by themselves. */
abstract class DebuggedHost implements AutoCloseable {
  private static final Duration POINT_PATIENCE = Waits.PATIENCE.dividedBy(20);

  final PipelineSettings settings;
  final EventLog events;
  private final PlantedBug bug;
  private Debugger debugger;

  DebuggedHost(PipelineSettings settings, PlantedBug bug, EventLog events) {
    this.settings = settings;
    this.bug = bug;
    this.events = events;
  }

  abstract PipelineUnderTest pipeline();

  /** Starts a life. */
  abstract Debugger launch();

  /** Ends a life as {@code kill -9} does, and logs its output. */
  abstract void kill();

  /** Answers also while the JVM is suspended. */
  abstract void assertAlive();

  /** The servers that only this host has, by name. */
  abstract Map<String, Server> ownServers();

  /** Waits until ClickHouse has all that the sources have confirmed. */
  abstract void awaitDelivery();

  /** Does what a command that failed has told its user to do. */
  abstract void recoverFromFailedCommand();

  @Override
  public abstract void close();

  final void start() {
    debugger = launch();
    bug.plant(debugger);
    debugger.go();
  }

  final void assertHealthy() {
    debugger.check();
    pipeline().assertHealthy();
  }

  final void awaitStreaming() {
    await("streaming").until(this::isStreaming);
  }

  final ConditionFactory await(String what) {
    return Waits.await(what).pollInterval(Duration.ofMillis(250)).failFast(this::assertHealthy);
  }

  private boolean isStreaming() {
    return settings.sources().stream()
        .allMatch(
            source ->
                source.postgres.number(
                        "SELECT count(*) FROM pg_stat_replication WHERE state <> 'startup'")
                    > 0);
  }

  final void killAndRestart() {
    debugger.check();
    kill();
    start();
  }

  /**
   * Kills it at that entry of the point, or anywhere if it does not come. Returns whether it did.
   */
  final boolean killAndRestartAt(CrashPoint point, int entry) {
    var left = new AtomicInteger(entry);
    debugger.onEntry(
        point.method,
        thread -> {
          if (left.getAndDecrement() == 1) {
            thread.virtualMachine().suspend();
          }
        });
    Waits.await("streaming")
        .pollInterval(Duration.ofMillis(250))
        .until(
            () -> {
              assertAlive();
              return left.get() <= 0 || isStreaming();
            });
    Instant deadline = Instant.now().plus(POINT_PATIENCE);
    Waits.await(point.name()).until(() -> left.get() <= 0 || Instant.now().isAfter(deadline));
    boolean reached = left.getAndSet(-1) <= 0;
    if (!reached) {
      assertHealthy();
    }
    killAndRestart();
    return reached;
  }
}
