package io.walhouse.it.status;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.FastJvmStart;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The jar with an API token, between two new databases that it reaches through proxies. */
final class MonitoredStandalone implements AutoCloseable {
  static final String TOKEN = "token-of-the-test";

  private static final HttpClient HTTP = HttpClient.newHttpClient();

  final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();
  final TcpProxy toPostgres = TcpProxy.to(pg.server().port());
  final TcpProxy toClickHouse = TcpProxy.to(ch.server().port());
  final Map<String, String> environment = WalhouseProcess.environment(pg, ch);
  WalhouseProcess process;

  MonitoredStandalone() {
    environment.put("DB_PORT", Integer.toString(toPostgres.port()));
    environment.put("CH_CONNECTION", ch.url(toClickHouse));
    environment.put("API_TOKEN", TOKEN);
  }

  void start(String... jvmFlags) {
    var flags = new ArrayList<>(FastJvmStart.FLAGS);
    flags.addAll(List.of(jvmFlags));
    process = WalhouseProcess.start(null, environment, flags, "run");
    process.awaitOutput("Listening on");
  }

  WalhouseProcess command(String... arguments) {
    return WalhouseProcess.start(null, environment, FastJvmStart.FLAGS, arguments);
  }

  String url(String path) {
    return "http://127.0.0.1:" + environment.get("HTTP_PORT") + path;
  }

  HttpResponse<String> get(String path, boolean withToken) {
    var request = HttpRequest.newBuilder(URI.create(url(path))).timeout(Waits.PATIENCE);
    if (withToken) {
      request.header("Authorization", "Bearer " + TOKEN);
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
    toPostgres.close();
    toClickHouse.close();
    pg.close();
    ch.close();
  }
}
