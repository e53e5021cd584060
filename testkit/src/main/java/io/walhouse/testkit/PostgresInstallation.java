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

  private static final String NOBODY = "65534";

  private PostgresInstallation() {}

  /** Debian has only one. */
  static boolean offersEveryRelease() {
    return DockerDaemon.AVAILABLE || Shell.has("micromamba");
  }

  /** Runs a script in the directory with that release's programs on its PATH, and never as root. */
  static Daemon daemon(String release, Path directory, String script) {
    if (DockerDaemon.AVAILABLE) {
      return new DockerDaemon(
          "postgres:" + release, "postgres", directory, List.of("sh", "-ec", script));
    }
    var command = new ArrayList<String>();
    if (Shell.IS_ROOT) {
      Shell.run(directory, "chown -R $1 .", NOBODY);
      command.addAll(List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"));
    }
    command.addAll(List.of("sh", "-ec", locate(release) + "\n" + script));
    // After SIGKILL its shared memory would stay allocated.
    return new LocalDaemon(directory, command, "QUIT");
  }

  /** Returns shell commands that make the programs available. */
  private static String locate(String release) {
    String debianBin = "usr/lib/postgresql/" + release + "/bin";
    Path installed = Path.of("/", debianBin);
    if (Files.exists(installed.resolve("postgres"))) {
      return onPath(installed);
    }
    if (Shell.has("micromamba") || !Shell.has("apt-get")) {
      // Older builds need the time zones but do not depend on them.
      return onPath(Installer.conda("postgresql=" + release, "tzdata").resolve("bin"));
    }
    Path root = Installer.debian("postgresql-" + release, "postgresql-client-" + release);
    return onPath(root.resolve(debianBin))
        + "\nexport LD_LIBRARY_PATH='%s/usr/lib/'$(uname -m)-linux-gnu".formatted(root);
  }

  private static String onPath(Path bin) {
    return "export PATH='%s':\"$PATH\"".formatted(bin);
  }
}
