package io.walhouse.standalone.http;

import io.walhouse.contract.Json;
import java.util.Map;

/** An HTTP response. */
public record HttpReply(int status, String type, String body) {

  public static HttpReply json(int status, Object body) {
    return new HttpReply(status, "application/json", Json.write(body));
  }

  public static HttpReply error(int status, String message) {
    return json(status, Map.of("error", message));
  }

  public static HttpReply text(int status, String body) {
    return new HttpReply(status, "text/plain; charset=utf-8", body);
  }
}
