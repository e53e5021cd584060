package io.walhouse.testkit;

import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary directory that goes when it is closed, or else when the JVM ends. */
public final class ScratchDirectory implements AutoCloseable {
  private final Path path;
  private final ExitCleanup exitCleanup;

  public ScratchDirectory(String name) {
    path = Unchecked.get(() -> Files.createTempDirectory("walhouse-" + name + "-"));
    // The pause lets other exit clean-ups end the processes that write here.
    exitCleanup = new ExitCleanup("sleep 2; rm -rf \"$1\"", path.toString());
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
    exitCleanup.cancel();
  }
}
