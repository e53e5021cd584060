package io.walhouse.testkit;

import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary directory that goes when it is closed, or else when the JVM ends. */
public final class Scratch implements AutoCloseable {
  private final Path path;
  private final ExitCleanup watchdog;

  public Scratch(String name) {
    path = Unchecked.get(() -> Files.createTempDirectory("walhouse-" + name + "-"));
    // The pause lets other watchdogs end the processes that write here.
    watchdog = new ExitCleanup("sleep 2; rm -rf \"$1\"", path.toString());
  }

  public Path path() {
    return path;
  }

  public Path write(String name, String text) {
    return Unchecked.get(() -> Files.writeString(path.resolve(name), text));
  }

  @Override
  public void close() {
    Shell.run(path.getParent(), "rm -rf \"$1\"", path.toString());
    watchdog.cancel();
  }
}
