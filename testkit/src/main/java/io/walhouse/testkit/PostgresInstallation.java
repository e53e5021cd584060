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

  static final String INITDB_OPTIONS = "--auth=scram-sha-256 -E UTF8 --no-locale -N";

  private PostgresInstallation() {}

  /** Whether any Postgres release can be installed. Debian's packages offer only one. */
  static boolean offersEveryRelease() {
    return Containers.AVAILABLE || Shell.has("micromamba");
  }

  /** A new server. The script runs in the directory once, when {@code data} has been created. */
  static Daemon primary(String release, Path directory, int port, String configure) {
    if (Containers.AVAILABLE) {
      return Containers.postgres(release, directory, port, configure);
    }
    String initdb =
        "echo %s > password\ninitdb -D data -U %s --pwfile=password %s\n"
            .formatted(PostgresServer.PASSWORD, PostgresServer.USER, INITDB_OPTIONS);
    return local(release, directory, serve(initdb + configure, port));
  }

  /** A server whose {@code data} the script copies from another. */
  static Daemon standby(String release, Path directory, int port, String copy) {
    return Containers.AVAILABLE
        ? Containers.postgresStandby(release, directory, port, serve(copy, port))
        : local(release, directory, serve(copy, port));
  }

  private static String serve(String createData, int port) {
    return "if [ ! -d data ]; then\n%s\nfi\nexec postgres -D data -p %d"
        .formatted(createData, port);
  }

  /** Runs a script in the directory with that release's programs on its PATH, and never as root. */
  private static Daemon local(String release, Path directory, String script) {
    var command = new ArrayList<String>();
    if (Shell.IS_ROOT) {
      Shell.giveToUnprivilegedUser(directory);
      command.addAll(
          List.of("setpriv", "--reuid", Shell.NOBODY, "--regid", Shell.NOBODY, "--clear-groups"));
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
