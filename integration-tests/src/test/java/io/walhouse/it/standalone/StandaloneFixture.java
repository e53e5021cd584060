package io.walhouse.it.standalone;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.FastJvmStart;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Two new databases, a working directory, and the jar started from environment variables. */
abstract class StandaloneFixture {
  @TempDir Path directory;

  PostgresDatabase pg;
  ClickHouseDatabase ch;
  Map<String, String> environment;

  private final List<WalhouseProcess> processes = new ArrayList<>();

  @BeforeEach
  void createDatabases() {
    pg = SharedServers.POSTGRES.createDatabase();
    ch = SharedServers.CLICKHOUSE.createDatabase();
    environment = WalhouseProcess.environment(pg, ch);
  }

  @AfterEach
  void removeDatabases() {
    processes.forEach(WalhouseProcess::close);
    pg.close();
    ch.close();
  }

  WalhouseProcess walhouse(String... arguments) {
    var process = WalhouseProcess.start(directory, environment, FastJvmStart.FLAGS, arguments);
    processes.add(process);
    return process;
  }

  WalhouseProcess run() {
    var process = walhouse("run");
    process.awaitOutput(WalhouseProcess.STREAMING);
    return process;
  }

  /** The output of a command that succeeds. */
  String succeeds(String... arguments) {
    var process = walhouse(arguments);
    assertThat(process.awaitExit()).as(process::output).isZero();
    return process.output();
  }

  /** The output of a command that fails with a message, and with neither a trace nor a secret. */
  String fails(String... arguments) {
    var process = walhouse(arguments);
    assertThat(process.awaitExit()).as(process::output).isEqualTo(1);
    assertThat(process.output())
        .doesNotContain("\tat ", pg.server().password(), ch.server().password());
    return process.output();
  }

  void awaitEqual(String table, WalhouseProcess process) {
    Comparison.ofTable(pg, ch, table).awaitEqual(process);
  }

  record Answer(int status, String body) {
    JsonNode json() {
      return Unchecked.get(() -> new ObjectMapper().readTree(body));
    }
  }

  /** A request as curl sends it. Unlike the JDK's client it can set any header. */
  Answer http(String method, String path, String body, String... headers) {
    try (var socket =
        new Socket(
            InetAddress.getLoopbackAddress(), Integer.parseInt(environment.get("HTTP_PORT")))) {
      byte[] bytes = body.getBytes(UTF_8);
      var lines =
          new ArrayList<>(
              List.of(
                  method + " " + path + " HTTP/1.1",
                  "Connection: close",
                  "Content-Length: " + bytes.length));
      lines.addAll(List.of(headers));
      if (lines.stream().noneMatch(line -> line.startsWith("Host:"))) {
        lines.add("Host: localhost:" + socket.getPort());
      }
      socket.getOutputStream().write((String.join("\r\n", lines) + "\r\n\r\n").getBytes(UTF_8));
      socket.getOutputStream().write(bytes);
      String[] reply =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Answer(Integer.parseInt(reply[0].substring(9, 12)), reply[1]);
    } catch (IOException e) {
      throw new AssertionError(
          "No answer. The output:\n" + processes.stream().map(WalhouseProcess::output).toList(), e);
    }
  }

  JsonNode job(int id) {
    return http("GET", "/api/backfill/" + id, "").json().path("job");
  }

  JsonNode awaitJob(int id, WalhouseProcess process, Predicate<JsonNode> condition) {
    return Waits.await("job " + id).failFast(process::assertAlive).until(() -> job(id), condition);
  }

  JsonNode awaitCompleted(int id, WalhouseProcess process) {
    return awaitJob(id, process, job -> job.path("status").asText().equals("completed"));
  }
}
