package io.walhouse.it.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.FastJvmStart;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The jar with an API token, between two new databases that it reaches through proxies. */
final class MonitoredStandalone implements AutoCloseable {
  static final String TOKEN = "token-öf the-test’s (€)";

  static final String ENCODED_TOKEN = URLEncoder.encode(TOKEN, UTF_8).replace("+", "%20");

  private static final HttpClient HTTP = HttpClient.newHttpClient();

  final PostgresDatabase pg;
  final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();
  final TcpProxy toPostgres;
  final TcpProxy toClickHouse = TcpProxy.to(ch.server().port());
  final Map<String, String> environment;
  final ScratchDirectory directory = new ScratchDirectory("monitored");
  WalhouseProcess process;

  MonitoredStandalone() {
    this(SharedServers.POSTGRES);
  }

  MonitoredStandalone(PostgresServer postgres) {
    pg = postgres.createDatabase();
    toPostgres = TcpProxy.to(postgres.port());
    environment = WalhouseProcess.environment(pg, ch);
    environment.put("DB_PORT", Integer.toString(toPostgres.port()));
    environment.put("CH_CONNECTION", ch.url(toClickHouse));
    directory.write(".env", "API_TOKEN=\"" + TOKEN + "\"\n");
  }

  void start(String... jvmFlags) {
    var flags = new ArrayList<>(FastJvmStart.FLAGS);
    flags.addAll(List.of(jvmFlags));
    process = WalhouseProcess.start(directory.path(), environment, flags, "run");
    process.awaitOutput("Listening on");
  }

  WalhouseProcess command(String... arguments) {
    return WalhouseProcess.start(directory.path(), environment, FastJvmStart.FLAGS, arguments);
  }

  /** The output of {@code walhouse status}, which must exit with this code. */
  String status(int exitCode) {
    try (var status = command("status")) {
      assertThat(status.awaitExit()).as(status::output).isEqualTo(exitCode);
      return status.output();
    }
  }

  String url(String path) {
    return "http://127.0.0.1:" + environment.get("HTTP_PORT") + path;
  }

  HttpResponse<String> get(String path, boolean withToken) {
    var request = HttpRequest.newBuilder(URI.create(url(path))).timeout(Waits.PATIENCE);
    if (withToken) {
      request.header("Authorization", "Bearer " + ENCODED_TOKEN);
    }
    return Unchecked.get(() -> HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()));
  }

  /** Returns the first status that passes the test. */
  JsonNode await(String what, Predicate<JsonNode> test) {
    return Waits.await(what)
        .until(
            () -> {
              process.assertAlive();
              return json(get("/api/status", true).body());
            },
            test);
  }

  static JsonNode json(String text) {
    return Unchecked.get(() -> new ObjectMapper().readTree(text));
  }

  @Override
  public void close() {
    if (process != null) {
      process.close();
    }
    directory.close();
    toPostgres.close();
    toClickHouse.close();
    pg.close();
    ch.close();
  }
}
