package io.walhouse.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds or installs the Postgres release that the system property {@code walhouse.postgres} names.
 */
final class PostgresInstallation {
  static final int MAJOR = Integer.getInteger("walhouse.postgres", 15);

  private static final String DEBIAN_BIN = "usr/lib/postgresql/" + MAJOR + "/bin";
  private static final String NOBODY = "65534";

  private PostgresInstallation() {}

  /** Runs a script in the directory with that release's programs on its PATH, and never as root. */
  static Daemon daemon(Path directory, String script) {
    if (DockerDaemon.AVAILABLE) {
      return new DockerDaemon(
          "postgres:" + MAJOR, "postgres", directory, List.of("sh", "-ec", script));
    }
    var command = new ArrayList<String>();
    if (Shell.IS_ROOT) {
      Shell.run(directory, "chown -R $1 .", NOBODY);
      command.addAll(List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"));
    }
    command.addAll(List.of("sh", "-ec", locate() + "\n" + script));
    // After SIGKILL its shared memory would stay allocated.
    return new LocalDaemon(directory, command, "QUIT");
  }

  /** Returns shell commands that make the programs available. */
  private static String locate() {
    Path installed = Path.of("/", DEBIAN_BIN);
    if (Files.exists(installed.resolve("postgres"))) {
      return onPath(installed);
    }
    if (Shell.has("micromamba") || !Shell.has("apt-get")) {
      // Older builds need the time zones but do not depend on them.
      return onPath(Installer.conda("postgresql=" + MAJOR, "tzdata").resolve("bin"));
    }
    Path root = Installer.debian("postgresql-" + MAJOR, "postgresql-client-" + MAJOR);
    return onPath(root.resolve(DEBIAN_BIN))
        + "\nexport LD_LIBRARY_PATH='%s/usr/lib/'$(uname -m)-linux-gnu".formatted(root);
  }

  private static String onPath(Path bin) {
    return "export PATH='%s':\"$PATH\"".formatted(bin);
  }
}
