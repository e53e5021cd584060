package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Short shell scripts that run to their end. */
final class Shell {
  static final boolean IS_ROOT = run(null, "id -u").equals("0");

  /** The id of the user and of the group under which root runs a server. */
  static final String NOBODY = "65534";

  private Shell() {}

  /** Servers refuse to run as root. Returns the directory's owner as {@code uid:gid}. */
  static String giveToUnprivilegedUser(Path directory) {
    if (IS_ROOT) {
      run(directory, "chown -R $1:$1 .", NOBODY);
    }
    return IS_ROOT ? NOBODY + ":" + NOBODY : run(null, "echo $(id -u):$(id -g)");
  }

  /** Returns the script's output, or throws with it. The script sees the arguments as $1, $2... */
  static String run(@Nullable Path directory, String script, String... arguments) {
    var command = new ArrayList<>(List.of("sh", "-ec", script, "sh"));
    command.addAll(List.of(arguments));
    var builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.directory(directory == null ? null : directory.toFile());
    return Unchecked.get(
        () -> {
          Process process = builder.start();
          process.getOutputStream().close();
          String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
          if (process.waitFor() != 0) {
            throw new IllegalStateException("Failed: " + script + "\n" + output);
          }
          return output;
        });
  }

  static boolean has(String program) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
        .anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
  }
}
