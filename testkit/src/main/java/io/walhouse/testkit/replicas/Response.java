package io.walhouse.testkit.replicas;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;

/** An answer of ClickHouse's HTTP interface. */
@SuppressWarnings("ArrayRecordComponent")
record Response(int status, Map<String, List<String>> headers, byte[] body) {
  private static final String CODE = "x-clickhouse-exception-code";

  static Response error(int code, String message) {
    return new Response(
        500,
        Map.of(CODE, List.of(String.valueOf(code))),
        "Code: %d. DB::Exception: %s\n".formatted(code, message).getBytes(UTF_8));
  }

  boolean failed() {
    return status != 200;
  }

  /** Whether the server turned the request away for its session, and so did not run it. */
  boolean missedSession() {
    return headers.getOrDefault(CODE, List.of()).stream().anyMatch(code -> code.matches("37[23]"));
  }

  Response withoutBody() {
    return new Response(status, headers, new byte[0]);
  }
}
