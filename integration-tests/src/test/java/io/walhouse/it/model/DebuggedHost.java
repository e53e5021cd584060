package io.walhouse.it.model;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.testkit.Server;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** The JVM that runs the connectors, under a debugger. It must end only when it is killed. */
abstract class DebuggedHost implements AutoCloseable {
  final PipelineSettings settings;
  final EventLog events;
  private final Set<PlantedBug> bugs;
  private Debugger debugger;

  DebuggedHost(PipelineSettings settings, Set<PlantedBug> bugs, EventLog events) {
    this.settings = settings;
    this.bugs = bugs;
    this.events = events;
  }

  abstract PipelineUnderTest pipeline();

  /** Starts the JVM and its connectors. */
  abstract Debugger launch();

  /** Ends the JVM as {@code kill -9} does, and logs its output. */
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
    bugs.forEach(bug -> debugger.onEntry(bug.method, bug.mistake));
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

  /** Kills it at that entry of the point, and fails if the trigger does not lead there. */
  final void killAndRestartAt(CrashPoint point, int entry, Runnable trigger) {
    var left = new AtomicInteger(entry);
    debugger.onEntry(
        point.method,
        thread -> {
          if (left.decrementAndGet() == 0) {
            thread.virtualMachine().suspend();
          }
        });
    awaitEntry(point, () -> left.get() <= 0, trigger);
    killAndRestart();
  }

  /** The same proof that the point is reached, without the kill. */
  final void passThrough(CrashPoint point, Runnable trigger) {
    var entered = new AtomicBoolean();
    debugger.onEntry(point.method, thread -> entered.set(true));
    awaitEntry(point, entered::get, trigger);
    debugger.forget(point.method);
  }

  private void awaitEntry(CrashPoint point, BooleanSupplier entered, Runnable trigger) {
    try {
      // A suspended worker does not answer for its connectors, so they are asked only afterwards.
      Waits.await(point.name())
          .pollInterval(Duration.ofMillis(200))
          .atMost(Waits.PATIENCE.multipliedBy(2))
          .until(
              () -> {
                assertAlive();
                debugger.check();
                if (!entered.getAsBoolean()) {
                  trigger.run();
                }
                return entered.getAsBoolean();
              });
    } catch (ConditionTimeoutException e) {
      assertHealthy();
      throw new AssertionError(
          "Walhouse did not reach the crash point %s: %s did not make it enter %s. Name the method that now does this work in CrashPoint."
              .formatted(point, point.trigger, point.method),
          e);
    }
  }
}
