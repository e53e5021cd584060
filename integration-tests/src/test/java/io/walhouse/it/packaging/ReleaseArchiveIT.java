package io.walhouse.it.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ChildProcess;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The release archive, unpacked outside the checkout and run by an ordinary user from two URLs. */
class ReleaseArchiveIT {

  private final ScratchDirectory scratch = new ScratchDirectory("release with spaces");
  private final int port = Ports.free();

  @Test
  void runsFromTwoSecretFilesAndAnswersWait() throws IOException {
    try (scratch;
        var pg = SharedServers.POSTGRES.createDatabase();
        var ch = SharedServers.CLICKHOUSE.createDatabase()) {
      unpack();
      String role = pg.name() + "@app";
      pg.execute(
          "CREATE ROLE \"%s\" SUPERUSER LOGIN PASSWORD 'p@ss/wö+rd%%'".formatted(role),
          "CREATE TABLE t (id int PRIMARY KEY, n numeric(9,2)); INSERT INTO t VALUES (1, 1)");
      scratch.write(
          "pg",
          "postgres://%s%%40app:p%%40ss%%2Fw%%C3%%B6+rd%%25@%s:%d/%1$s?sslmode=disable&connect_timeout=30&options=-c%%20work_mem%%3D8MB\n"
              .formatted(pg.name(), pg.server().host(), pg.server().port()));
      scratch.write("ch", "\uFEFF" + ch.url() + "\r\n");
      scratch.write(".env", "DATABASE_URL_FILE=pg\nCH_CONNECTION_FILE=ch\nHTTP_PORT=" + port);
      assertThat(run(List.of("chmod", "-R", "a+rX", "."))).isEmpty();

      try (ChildProcess walhouse = asOrdinaryUser("./walhouse", "run")) {
        walhouse.awaitOutput(WalhouseProcess.STREAMING);
        assertThat(await("").body().path("tables").asInt()).isEqualTo(1);
        Comparison.ofTable(pg, ch, "t").assertEqual();
        assertThat(
                pg.query(
                    "SELECT slot_name, pubname FROM pg_replication_slots, pg_publication WHERE database = current_database()"))
            .containsExactly(List.of("walhouse", "walhouse"));

        assertThat(await("{\"table\": \"t\"}").status()).isEqualTo(400);
        assertThat(await("{\"tables\": [\"absent\"]}").status()).isEqualTo(400);
        pg.execute("INSERT INTO t VALUES (2, 'NaN')");
        assertThat(await("{\"tables\": [\"t\"]}").status()).isEqualTo(409);

        assertThat(walhouse.terminate()).as(walhouse::output).isZero();
        assertThat(walhouse.output()).doesNotContain("ss/w", "%2Fw");
      }
    }
  }

  private void unpack() throws IOException {
    Path archive;
    try (Stream<Path> files = Files.list(WalhouseProcess.jar().getParent())) {
      archive = files.filter(file -> file.toString().endsWith(".tar.gz")).findFirst().orElseThrow();
    }
    assertThat(run(List.of("tar", "xzf", archive.toString()))).isEmpty();
    Path home = scratch.path().resolve(archive.getFileName().toString().replace(".tar.gz", ""));
    for (String file :
        List.of(
            "NOTICE",
            ".env.example",
            "systemd/walhouse.service",
            "kubernetes/verify.yaml",
            "docs/deployment.md")) {
      assertThat(Files.getPosixFilePermissions(home.resolve(file)))
          .isEqualTo(PosixFilePermissions.fromString("rw-r--r--"));
    }
    Files.createSymbolicLink(scratch.path().resolve("walhouse"), home.resolve("bin/walhouse"));
  }

  private ConnectRest.Response await(String body) {
    return new ConnectRest("http://" + Ports.HOST + ":" + port).send("POST", "/api/wait", body);
  }

  private ChildProcess asOrdinaryUser(String... command) {
    List<String> all = new ArrayList<>();
    if (run(List.of("id", "-u")).equals("0")) {
      all.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    }
    all.addAll(
        List.of("env", "-i", "PATH=/usr/bin:/bin", "JAVA_HOME=" + System.getProperty("java.home")));
    all.add("JAVA_OPTS=-Xmx200m -XX:TieredStopAtLevel=1");
    all.addAll(List.of(command));
    return start(all);
  }

  private String run(List<String> command) {
    try (ChildProcess process = start(command)) {
      assertThat(process.awaitExit()).as(process::output).isZero();
      return process.output().strip();
    }
  }

  private ChildProcess start(List<String> command) {
    return new ChildProcess(new ProcessBuilder(command).directory(scratch.path().toFile()));
  }
}
