package io.walhouse.testkit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;

/** A client of a Connect worker's REST API. */
public record ConnectRest(String url) {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final ObjectMapper JSON = new ObjectMapper();

  /** An answer of any status. */
  public record Response(int status, JsonNode body) {
    /** The body, unless the status is that of an error. */
    public JsonNode orThrow() {
      if (status >= 300) {
        throw new IllegalStateException("Connect answered " + status + ": " + body);
      }
      return body;
    }
  }

  /** The body is JSON, or empty. */
  public Response send(String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url + path))
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .timeout(Waits.PATIENCE)
            .build();
    return Unchecked.get(
        () -> {
          HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
          return new Response(response.statusCode(), JSON.readTree(response.body()));
        });
  }

  public JsonNode get(String path) {
    return send("GET", path, "").orThrow();
  }

  /** Creates or reconfigures a connector. */
  public void put(String connector, Map<String, String> config) {
    String body = Unchecked.get(() -> JSON.writeValueAsString(config));
    sendOnceStable("PUT", "/connectors/" + connector + "/config", body);
  }

  /** Creates a connector from JSON with its name and config. */
  public void post(String connectorJson) {
    sendOnceStable("POST", "/connectors", connectorJson);
  }

  public void delete(String connector) {
    sendOnceStable("DELETE", "/connectors/" + connector, "");
  }

  /** Waits until the connector and its tasks run. Fails at once, with the trace, if one fails. */
  public void awaitRunning(String connector) {
    Waits.await(connector + " running")
        .until(
            () -> {
              JsonNode status = status(connector);
              List<String> states = status.findValuesAsText("state");
              if (states.contains("FAILED")) {
                throw new AssertionError(
                    connector + " failed: " + status.findValuesAsText("trace"));
              }
              return !status.path("tasks").isEmpty() && states.stream().allMatch("RUNNING"::equals);
            });
  }

  /** Waits until the connector or one of its tasks has failed, and returns the trace. */
  public String awaitFailure(String connector) {
    return Waits.await(connector + " failing")
        .until(() -> status(connector).findValuesAsText("trace"), traces -> !traces.isEmpty())
        .get(0);
  }

  private JsonNode status(String connector) {
    return send("GET", "/connectors/" + connector + "/status", "").body();
  }

  private void sendOnceStable(String method, String path, String body) {
    Waits.await("the end of a rebalance")
        .until(() -> send(method, path, body), response -> !isRebalancing(response))
        .orThrow();
  }

  // A worker answers 409 or 500 then, as it does for other reasons.
  private static boolean isRebalancing(Response response) {
    String message = response.body().path("message").asText();
    return response.status() >= 409
        && (message.contains("rebalance") || message.contains("stale configuration"));
  }
}
