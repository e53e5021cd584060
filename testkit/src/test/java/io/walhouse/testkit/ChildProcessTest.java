package io.walhouse.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildProcessTest {
  @Test
  void stopsWaitingForOutputWhenTheProcessEnds() {
    try (var process = new ChildProcess(new ProcessBuilder("sh", "-c", "echo bye >&2; exit 4"))) {
      assertThatThrownBy(() -> process.awaitOutput("hello")).hasMessageContainingAll("4", "bye");
    }
  }

  @Test
  void leavesNothingBehindWhenItsJvmIsKilled() {
    List<String> command =
        Jvm.command(List.of("-cp", System.getProperty("java.class.path")), Owner.class.getName());
    try (var owner = new ChildProcess(new ProcessBuilder(command))) {
      owner.awaitOutput("ready");
      List<String> lines = owner.output().lines().toList();
      ProcessHandle child = ProcessHandle.of(Long.parseLong(lines.get(0))).orElseThrow();
      Path directory = Path.of(lines.get(1));
      assertThat(directory).exists();

      owner.signal("KILL");
      Waits.await("the child's end").until(() -> child.info().command().isEmpty());
      Waits.await("the directory's removal").until(() -> Files.notExists(directory));
    }
  }

  static final class Owner {
    private Owner() {}

    public static void main(String[] arguments) {
      var child = new ChildProcess(new ProcessBuilder("sleep", "600"));
      System.out.println(child.pid() + "\n" + new ScratchDirectory("owner").path() + "\nready");
      child.awaitExit();
    }
  }
}
