package io.walhouse.testkit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Installs programs from package registries into a cache, once for all JVMs and without root. */
final class Installer {
  private static final String SYSTEM_PACKAGES =
      "dpkg-query -Wf '${db:Status-Status} ${Package}\\n' | sed -n 's/^installed //p'";

  // Private package lists, since the system's may be empty and only root can update them.
  private static final String DEBIAN =
      """
      mkdir -p apt/lists/partial apt/cache
      apt="apt-get -qq -o Dir::State::Lists=$PWD/apt/lists -o Dir::Cache=$PWD/apt/cache"
      $apt update
      lacking() { $apt --simulate --no-install-recommends install "$@" | awk '/^Inst/ {print $2}'; }
      $apt download "$@" $(lacking "$@")
      touch apt/no-system
      lacking -o Dir::State::status="$PWD/apt/no-system" "$@" > apt/needed
      %s | grep -xFf apt/needed > borrowed || true
      for package in *.deb; do dpkg -x "$package" .; done
      rm -rf apt *.deb
      """
          .formatted(SYSTEM_PACKAGES);

  /** Prints what an unpacked copy took from the system, and the system no longer has. */
  private static final String LOST =
      "if [ -f borrowed ]; then %s | grep -vxFf - borrowed || true; fi".formatted(SYSTEM_PACKAGES);

  private static final String POM =
      """
      <project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>io.walhouse</groupId><artifactId>download</artifactId><version>0</version>
        <dependencies>%s</dependencies>
      </project>
      """;
  private static final String DEPENDENCY =
      "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>";

  private Installer() {}

  /** Returns the directory that holds these group:artifact:version jars and their dependencies. */
  static Path maven(String name, List<String> artifacts) {
    String dependencies =
        artifacts.stream()
            .map(artifact -> DEPENDENCY.formatted((Object[]) artifact.split(":", -1)))
            .collect(Collectors.joining());
    String script =
        """
        echo "$1" > pom.xml
        mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
        """;
    return install("maven-" + name, "mvn", script, POM.formatted(dependencies))
        .resolve("target/dependency");
  }

  /** Returns the directory into which a group:artifact:version:type:classifier is unpacked. */
  static Path mavenArchive(String name, String artifact) {
    String script =
        """
        mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy -Dartifact="$1" -DoutputDirectory=.
        tar xzf ./*.tar.gz
        rm ./*.tar.gz
        """;
    return install("maven-" + name, "mvn", script, artifact);
  }

  /** Returns the directory that holds {@code node_modules}. */
  static Path npm(String name, String version) {
    String script = "npm install --prefix . --ignore-scripts --no-audit --no-fund \"$1\"";
    return install("npm-" + name + "-" + version, "npm", script, name + "@" + version);
  }

  /** Returns the directory that holds {@code bin}. */
  static Path conda(String... packages) {
    String script =
        "micromamba create -qy -p \"$PWD/env\" --override-channels -c conda-forge \"$@\"";
    return install("conda-" + packages[0].replace('=', '-'), "micromamba", script, packages)
        .resolve("env");
  }

  /**
   * Returns the root under which the packages, and what the system lacks for them, are unpacked.
   * Name every package whose files must lie under that root, since the system may have it already.
   */
  static Path debian(String... packages) {
    return install("debian-" + String.join("+", packages), "apt-get", DEBIAN, packages);
  }

  // Synchronized because a file lock excludes other processes only.
  private static synchronized Path install(
      String name, String tool, String script, String... arguments) {
    Path home = cache().resolve(name);
    Path done = home.resolve(".installed");
    Unchecked.run(
        () -> {
          Files.createDirectories(cache());
          try (var lock = FileChannel.open(cache().resolve(name + ".lock"), CREATE, WRITE)) {
            lock.lock();
            if (Files.exists(done) && Shell.run(home, LOST).isEmpty()) {
              return;
            }
            if (!Shell.has(tool)) {
              throw new IllegalStateException(
                  "Installing " + name + " needs " + tool + " on the PATH");
            }
            System.err.println("Installing " + home);
            String afresh = "umask 022; rm -rf '%1$s'; mkdir '%1$s'; cd '%1$s'\n".formatted(name);
            Shell.run(cache(), afresh + script, arguments);
            Files.createFile(done);
          }
        });
    return home;
  }

  private static Path cache() {
    if (Shell.IS_ROOT) {
      // Postgres then runs as another user, who cannot read root's home.
      return Path.of("/var/cache/walhouse");
    }
    String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    return Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", home + "/.cache"), "walhouse");
  }
}
