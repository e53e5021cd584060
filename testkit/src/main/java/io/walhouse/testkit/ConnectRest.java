package io.walhouse.testkit;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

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

  /** The versions of each connector, transform, converter and predicate, by its class name. */
  public Map<String, Set<String>> plugins() {
    return get("/connector-plugins?connectorsOnly=false")
        .valueStream()
        .collect(
            groupingBy(
                plugin -> plugin.path("class").asText(),
                mapping(plugin -> plugin.path("version").asText(), toSet())));
  }

  /** Creates or reconfigures a connector. */
  public void put(String connector, Map<String, String> config) {
    offer(connector, config).orThrow();
  }

  /** As {@link #put}, for settings that the worker may refuse. */
  public Response offer(String connector, Map<String, String> config) {
    return sendOnceStable("PUT", "/connectors/" + connector + "/config", json(config));
  }

  /** The errors that validation finds, by their key. */
  public Map<String, String> validate(Map<String, String> config) {
    String path = "/connector-plugins/" + config.get("connector.class") + "/config/validate";
    Map<String, String> errors = new TreeMap<>();
    for (JsonNode value : send("PUT", path, json(config)).orThrow().findValues("value")) {
      value
          .path("errors")
          .forEach(
              error -> errors.merge(value.path("name").asText(), error.asText(), String::concat));
    }
    return errors;
  }

  /** Creates a connector from JSON with its name and config. */
  public void post(String connectorJson) {
    sendOnceStable("POST", "/connectors", connectorJson).orThrow();
  }

  /** Does nothing if there is no such connector. */
  public void delete(String connector) {
    Response response = sendOnceStable("DELETE", "/connectors/" + connector, "");
    if (response.status() != 404) {
      response.orThrow();
    }
  }

  /** Waits until its tasks are gone, also those that had failed. */
  public void stop(String connector) {
    sendOnceStable("PUT", "/connectors/" + connector + "/stop", "").orThrow();
    awaitState(connector, "STOPPED");
  }

  public void pause(String connector) {
    sendOnceStable("PUT", "/connectors/" + connector + "/pause", "").orThrow();
    awaitState(connector, "PAUSED");
  }

  public void resume(String connector) {
    sendOnceStable("PUT", "/connectors/" + connector + "/resume", "").orThrow();
  }

  /** Restarts the connector and its tasks. */
  public void restart(String connector) {
    sendOnceStable("POST", "/connectors/" + connector + "/restart?includeTasks=true", "").orThrow();
  }

  /** The traces of the connector and of its tasks, where they have failed. */
  public List<String> failures(String connector) {
    return status(connector).findValuesAsText("trace");
  }

  /** Throws the trace of a failure. */
  public void assertHealthy(String connector) {
    List<String> traces = failures(connector);
    if (!traces.isEmpty()) {
      throw new AssertionError(connector + " failed: " + traces);
    }
  }

  private void awaitState(String connector, String state) {
    Waits.await(connector + " " + state)
        .until(
            () -> Set.copyOf(status(connector).findValuesAsText("state")), Set.of(state)::equals);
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
        .until(() -> failures(connector), traces -> !traces.isEmpty())
        .get(0);
  }

  public JsonNode status(String connector) {
    return send("GET", "/connectors/" + connector + "/status", "").body();
  }

  private static String json(Map<String, String> config) {
    return Unchecked.get(() -> JSON.writeValueAsString(config));
  }

  /** As {@link #send}, but waits for the end of a rebalance. */
  public Response sendOnceStable(String method, String path, String body) {
    return Waits.await("the end of a rebalance")
        .until(() -> send(method, path, body), response -> !isRebalancing(response));
  }

  // During a rebalance a worker answers 409 or 500, but those codes also have other causes.
  private static boolean isRebalancing(Response response) {
    String message = response.body().path("message").asText();
    return response.status() >= 409
        && (message.contains("rebalance") || message.contains("stale configuration"));
  }
}
