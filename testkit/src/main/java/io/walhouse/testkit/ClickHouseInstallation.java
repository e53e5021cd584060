package io.walhouse.testkit;

import com.sun.jna.Native;
import java.nio.file.Path;
import java.util.List;

/** ClickHouse 26.7: its image, or else the whole engine as the library in its npm package. */
final class ClickHouseInstallation {
  private static final String SERVE =
      "SYSTEM START LISTEN HTTP; SYSTEM START LISTEN TCP;"
          + " SELECT sleep(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null";

  private ClickHouseInstallation() {}

  /** A server that is configured by the directory's {@code config.xml}. */
  static Daemon daemon(Path directory, int httpPort, int nativePort) {
    Path configuration = directory.resolve("config.xml");
    if (Containers.AVAILABLE) {
      return Containers.clickHouse(configuration, directory, httpPort);
    }
    String library =
        Shell.run(Installer.npm("chdb", "3.4.0"), "ls \"$PWD\"/node_modules/@chdb/*/libchdb.so");
    List<String> flags =
        List.of(
            "-Xmx32m",
            "-Xss8m",
            "-Xrs",
            "-XX:+UseSerialGC",
            "-Djna.tmpdir=" + directory,
            "-cp",
            Jvm.classPathOf(ClickHouseMain.class, Native.class));
    return new LocalDaemon(
        directory,
        Jvm.command(
            flags,
            ClickHouseMain.class.getName(),
            library,
            "clickhouse",
            "--config-file=" + configuration,
            "--path=" + directory.resolve("data"),
            "--listen_host=" + Ports.HOST,
            "--http_port=" + httpPort,
            "--tcp_port=" + nativePort,
            "--query=" + SERVE));
  }
}
