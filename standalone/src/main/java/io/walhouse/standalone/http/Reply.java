package io.walhouse.standalone.http;

import io.walhouse.contract.Json;
import java.util.Map;

/** An HTTP response. */
public record Reply(int status, String type, String body) {

  public static Reply json(int status, Object body) {
    return new Reply(status, "application/json", Json.write(body));
  }

  public static Reply error(int status, String message) {
    return json(status, Map.of("error", message));
  }

  public static Reply text(int status, String body) {
    return new Reply(status, "text/plain; charset=utf-8", body);
  }
}
