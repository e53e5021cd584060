package io.walhouse.testkit;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A server as a child process. */
final class LocalDaemon implements Daemon {
  private final ProcessBuilder builder;
  private final String stopSignal;
  private @Nullable ChildProcess process;

  LocalDaemon(Path directory, List<String> command) {
    this(directory, command, "KILL");
  }

  /** The stop signal is the quickest one after which the server leaves nothing behind. */
  LocalDaemon(Path directory, List<String> command, String stopSignal) {
    this.builder = new ProcessBuilder(command).directory(directory.toFile());
    this.stopSignal = stopSignal;
  }

  @Override
  public void launch() {
    close();
    process = new ChildProcess(builder, stopSignal);
  }

  @Override
  public void kill() {
    launched().kill();
  }

  @Override
  public void signal(String name) {
    launched().signal(name);
  }

  @Override
  public boolean isAlive() {
    return process != null && process.isAlive();
  }

  @Override
  public long pid() {
    return launched().pid();
  }

  @Override
  public String output() {
    return launched().output();
  }

  @Override
  public void close() {
    if (process == null) {
      return;
    }
    try (ChildProcess stopping = process) {
      process = null;
      if (stopping.isAlive()) {
        stopping.signal(stopSignal);
        // A paused process takes no other signal than SIGKILL.
        stopping.signal("CONT");
        stopping.awaitExit();
      }
    }
  }

  private ChildProcess launched() {
    return Objects.requireNonNull(process, "The server is closed");
  }
}
