package io.walhouse.testkit;

import static java.lang.ProcessBuilder.Redirect.DISCARD;

/**
 * A shell that runs a clean-up command when this JVM ends. It waits for the end of a pipe, because
 * a shutdown hook does not run after {@code kill -9}.
 */
final class ExitCleanup {
  private final Process shell;

  /** The command sees the argument as {@code $1}. */
  ExitCleanup(String command, String argument) {
    String script = "trap '' INT TERM HUP; read -r cancelled || { " + command + "; }";
    var builder = new ProcessBuilder("sh", "-c", script, "watchdog", argument);
    shell = Unchecked.get(builder.redirectOutput(DISCARD).redirectError(DISCARD)::start);
  }

  void cancel() {
    shell.destroyForcibly();
  }
}
