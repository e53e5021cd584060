package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionTimeoutException;

/** A process whose output is kept, and which does not outlive this JVM. */
public class ChildProcess implements AutoCloseable {
  private final ScratchDirectory scratch = new ScratchDirectory("process");
  private final Path log = scratch.write("output.log", "");
  private final Process process;

  /** Starts the process, in an empty directory unless the builder names one. */
  public ChildProcess(ProcessBuilder builder) {
    this(builder, "KILL");
  }

  ChildProcess(ProcessBuilder builder, String signalWhenOrphaned) {
    if (builder.directory() == null) {
      builder.directory(scratch.path().toFile());
    }
    process = Unchecked.get(builder.redirectErrorStream(true).redirectOutput(log.toFile())::start);
    var exitCleanup =
        new ExitCleanup("kill -" + signalWhenOrphaned + " $1", Long.toString(process.pid()));
    var unused = process.onExit().thenRun(exitCleanup::cancel);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Standard output and standard error so far, interleaved. */
  public String output() {
    return new String(Unchecked.get(() -> Files.readAllBytes(log)), UTF_8);
  }

  public Duration cpuTime() {
    return ProcessUsage.cpuTime(pid());
  }

  /** In bytes. */
  public long peakRss() {
    return ProcessUsage.peakRss(pid());
  }

  /** Fails with the output if the process has ended. */
  public void assertAlive() {
    if (!isAlive()) {
      throw failure("exited with " + process.exitValue());
    }
  }

  /** Waits for the text, and fails at once if the process ends without printing it. */
  public void awaitOutput(String text) {
    try {
      Waits.await(text).until(() -> !isAlive() || output().contains(text));
    } catch (ConditionTimeoutException e) {
      throw failure("has not printed \"" + text + "\"");
    }
    if (!output().contains(text)) {
      throw failure("exited with " + process.exitValue() + " without printing \"" + text + "\"");
    }
  }

  /** Returns the exit code. */
  public int awaitExit() {
    return awaitExit(Waits.PATIENCE);
  }

  public int awaitExit(Duration patience) {
    if (!Unchecked.get(() -> process.waitFor(patience.toSeconds(), TimeUnit.SECONDS))) {
      throw failure("has not exited");
    }
    return process.exitValue();
  }

  /** Sends SIGTERM and returns the exit code. */
  public int terminate() {
    process.destroy();
    return awaitExit();
  }

  /**
   * Sends a signal by its name, such as {@code STOP}, {@code CONT} or {@code INT}, unless it has
   * ended.
   */
  public void signal(String name) {
    Shell.run(null, "kill -$1 $2 || ! kill -0 $2", name, Long.toString(pid()));
  }

  /** Sends SIGKILL to the process and all below it, and waits until they are gone. */
  public void kill() {
    if (!isAlive()) {
      return;
    }
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    awaitExit();
    // An orphan that nobody has reaped yet counts as alive, but has no command any more.
    Waits.await("the end of the children of process " + pid())
        .until(() -> descendants.stream().allMatch(child -> child.info().command().isEmpty()));
  }

  @Override
  public void close() {
    kill();
    scratch.close();
  }

  private AssertionError failure(String what) {
    return new AssertionError("Process " + pid() + " " + what + ". Its output:\n" + output());
  }
}
