package io.walhouse.testkit.replicas;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A request to ClickHouse's HTTP interface. Its texts have one character for each byte.
 *
 * @param parameters of the URL, without the statement
 * @param headers by their names in lower case
 * @param rows the body, if the statement is in the URL
 */
@SuppressWarnings("ArrayRecordComponent")
record Request(
    String sql,
    Map<String, String> parameters,
    Map<String, String> headers,
    byte @Nullable [] rows) {
  private static final Set<String> OF_THE_CONNECTION =
      Set.of("connection", "content-length", "expect", "host", "transfer-encoding", "upgrade");

  static Request read(HttpExchange exchange) throws IOException {
    Map<String, String> parameters = new HashMap<>();
    String query = Objects.requireNonNullElse(exchange.getRequestURI().getRawQuery(), "");
    for (String parameter : query.split("&", -1)) {
      String[] parts = parameter.split("=", 2);
      if (parts.length == 2) {
        parameters.put(parts[0], URLDecoder.decode(parts[1], ISO_8859_1));
      }
    }
    Map<String, String> headers = new HashMap<>();
    exchange
        .getRequestHeaders()
        .forEach((name, values) -> headers.put(name.toLowerCase(Locale.ROOT), values.get(0)));
    headers.keySet().removeAll(OF_THE_CONNECTION);
    byte[] body = exchange.getRequestBody().readAllBytes();
    String sql = parameters.remove("query");
    return sql == null
        ? new Request(new String(body, ISO_8859_1), parameters, headers, null)
        : new Request(sql, parameters, headers, body);
  }

  String setting(String name, String unset) {
    return parameters.getOrDefault(name, unset);
  }

  String database() {
    return setting("database", headers.getOrDefault("x-clickhouse-database", "default"));
  }

  Request with(String otherSql) {
    return new Request(otherSql, parameters, headers, rows);
  }

  Request with(String otherSql, byte[] otherRows) {
    return new Request(otherSql, parameters, headers, otherRows);
  }

  /** Without some parameters or headers. */
  Request without(String... names) {
    var fewer = new Request(sql, new HashMap<>(parameters), new HashMap<>(headers), rows);
    fewer.parameters.keySet().removeAll(List.of(names));
    fewer.headers.keySet().removeAll(List.of(names));
    return fewer;
  }

  /** For another replica, which knows nothing of the client's session and query. */
  Request detached() {
    return without("session_id", "session_check", "query_id", "x-clickhouse-query-id");
  }

  HttpRequest to(String host, int port) {
    Map<String, String> all = new HashMap<>(parameters);
    all.remove(ReplicaSet.REPLICATE_DDL);
    if (rows != null) {
      all.put("query", sql);
    }
    String query =
        all.entrySet().stream()
            .map(one -> one.getKey() + "=" + URLEncoder.encode(one.getValue(), ISO_8859_1))
            .collect(joining("&"));
    var request =
        HttpRequest.newBuilder(URI.create("http://%s:%d/?%s".formatted(host, port, query)));
    headers.forEach(request::header);
    return request
        .POST(
            HttpRequest.BodyPublishers.ofByteArray(rows != null ? rows : sql.getBytes(ISO_8859_1)))
        .build();
  }
}
