package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A database of a {@link ClickHouseServer}, reached over plain HTTP. */
public record ClickHouseDatabase(ClickHouseServer server, String name) implements Database {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  /** The value of {@code CH_CONNECTION}: HTTPS if the server has it. */
  public String url() {
    return server.hasTls() ? url("https", server.httpsPort()) : url("http", server.port());
  }

  /** The value of {@code CH_CONNECTION} that leads through the proxy. */
  public String url(TcpProxy proxy) {
    return url("http", proxy.port());
  }

  private String url(String scheme, int port) {
    return "%s://%s:%s@%s:%d/%s"
        .formatted(scheme, server.user(), server.password(), server.host(), port, name);
  }

  @Override
  public void execute(String... statements) {
    for (String sql : statements) {
      query(sql);
    }
  }

  @Override
  public List<List<String>> query(String sql) {
    return query(sql, Map.of());
  }

  /** Runs a statement with query settings, even one that takes no SETTINGS clause. */
  public List<List<String>> query(String sql, Map<String, String> settings) {
    Map<String, String> all =
        new HashMap<>(Map.of("default_format", "TabSeparated", "wait_end_of_query", "1"));
    all.putAll(settings);
    return Unchecked.get(
        () -> {
          try (var lines = send(sql, all, UTF_8)) {
            return lines.lines().map(ClickHouseText::fields).toList();
          }
        });
  }

  /** Streams a line of names, a line of types and the rows, with one character for each byte. */
  public BufferedReader stream(String sql) {
    return send(
        sql,
        Map.of("default_format", "TabSeparatedWithNamesAndTypes", "date_time_output_format", "iso"),
        ISO_8859_1);
  }

  private BufferedReader send(String sql, Map<String, String> settings, Charset charset) {
    Map<String, String> all = new HashMap<>(server.settingsForTests());
    all.putAll(settings);
    var parameters = new StringBuilder();
    all.forEach(
        (key, value) ->
            parameters.append('&').append(key).append('=').append(URLEncoder.encode(value, UTF_8)));
    var uri =
        URI.create(
            "http://%s:%d/?database=%s%s"
                .formatted(server.host(), server.port(), name, parameters));
    HttpRequest request =
        HttpRequest.newBuilder(uri)
            .header("X-ClickHouse-User", server.user())
            .header("X-ClickHouse-Key", server.password())
            .POST(HttpRequest.BodyPublishers.ofString(sql))
            .build();
    return Unchecked.get(
        () -> {
          HttpResponse<InputStream> response =
              HTTP.send(request, HttpResponse.BodyHandlers.ofInputStream());
          if (response.statusCode() != 200) {
            try (InputStream error = response.body()) {
              throw new IllegalStateException(
                  new String(error.readAllBytes(), UTF_8).strip() + "\nin: " + sql);
            }
          }
          return new BufferedReader(new InputStreamReader(response.body(), charset), 1 << 16);
        });
  }

  @Override
  public void close() {
    if (server.isAlive()) {
      // The drop fails if a running sink creates a table meanwhile.
      Waits.await("the drop of " + name)
          .atMost(Duration.ofSeconds(30))
          .ignoreException(IllegalStateException.class)
          .untilAsserted(
              () -> server.database("system").execute("DROP DATABASE IF EXISTS " + name + " SYNC"));
    }
  }
}
