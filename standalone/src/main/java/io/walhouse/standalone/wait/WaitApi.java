package io.walhouse.standalone.wait;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.UserJson;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.deployment.Deployment;
import io.walhouse.standalone.http.ApiRequest;
import io.walhouse.standalone.http.HttpReply;
import io.walhouse.standalone.http.HttpRouter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** {@code POST /api/wait}. */
public final class WaitApi {

  private static final Set<String> FIELDS = Set.of("tables", "timeout", "connector");

  private final ProcessSettings connectors;
  private final Environment environment;

  public WaitApi(ProcessSettings connectors, Environment environment) {
    this.connectors = connectors;
    this.environment = environment;
  }

  public void addTo(HttpRouter router) {
    router.add("POST", "/api/wait", this::await);
  }

  private HttpReply await(ApiRequest request) throws InterruptedException {
    JsonNode body;
    try {
      body = UserJson.parse("The body", request.body().isBlank() ? "{}" : request.body());
    } catch (ActionableException e) {
      return HttpReply.error(400, String.valueOf(e.getMessage()));
    }
    if (!isValid(body)
        || request.query("tables").isPresent()
        || request.query("timeout").isPresent()) {
      return HttpReply.error(
          400,
          "Send no body, or a JSON object with \"tables\" as a list of names, \"timeout\" as whole seconds above 0, or \"connector\".");
    }
    List<Deployment> sources =
        connectors.bySource(body.path("connector").asText(request.connector())).stream()
            .map(pipeline -> new Deployment(pipeline, null, environment))
            .toList();
    long start = System.nanoTime();
    try {
      int tables =
          PipelineWait.run(
              sources,
              body.path("tables").valueStream().map(JsonNode::asText).toList(),
              Duration.ofSeconds(body.path("timeout").asInt(PipelineWait.DEFAULT_SECONDS)));
      return HttpReply.json(
          200, Map.of("tables", tables, "waited_ms", (System.nanoTime() - start) / 1_000_000));
    } catch (PipelineWait.NotVisibleException e) {
      int status =
          switch (e.failure()) {
            case UNKNOWN_TABLE -> 400;
            case HELD -> 409;
            case TIMEOUT -> 504;
          };
      return HttpReply.error(status, String.valueOf(e.getMessage()));
    }
  }

  private static boolean isValid(JsonNode body) {
    JsonNode tables = body.path("tables");
    JsonNode timeout = body.path("timeout");
    return body.isObject()
        && body.properties().stream().allMatch(field -> FIELDS.contains(field.getKey()))
        && (tables.isMissingNode()
            || (tables.isArray() && tables.valueStream().allMatch(JsonNode::isTextual)))
        && (timeout.isMissingNode() || (timeout.isInt() && timeout.asInt() > 0));
  }
}
