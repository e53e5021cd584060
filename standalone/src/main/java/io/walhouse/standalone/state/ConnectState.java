package io.walhouse.standalone.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.Json;
import io.walhouse.contract.Problem;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.standalone.config.Connector;
import io.walhouse.standalone.http.Api;
import io.walhouse.standalone.http.JsonClient;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The state of a source in a Connect cluster, through the REST API alone. To change it, the
 * connector is stopped, its offset is edited, and it is resumed.
 */
public final class ConnectState implements StateAccess {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final long LOOK_MILLIS = 200;

  /** The worker's status codes do not tell these refusals from lasting ones. */
  private static final Pattern UNSETTLED =
      Pattern.compile("rebalance|stale configuration|must be in the STOPPED state");

  private final Api connect;
  private final String path;

  public ConnectState(URI url, @Nullable String connector) {
    connect = new JsonClient(url, null, "Check the --connect address.");
    path = pathOf(connector != null ? connector : onlySource());
  }

  /** A connector's place in the REST API. */
  public static String pathOf(String connector) {
    return "/connectors/" + URLEncoder.encode(connector, UTF_8).replace("+", "%20");
  }

  private String onlySource() {
    List<String> sources =
        connectors().properties().stream()
            .map(Connector::listed)
            .filter(Connector::isPostgresSource)
            .map(Connector::name)
            .toList();
    if (sources.size() != 1) {
      throw new Problem(
          "The cluster runs " + sources.size() + " Walhouse Postgres sources " + sources + ".",
          "Name one with --connector.");
    }
    return sources.get(0);
  }

  /** Every connector of the cluster by its name, with {@code info} and {@code status}. */
  public JsonNode connectors() {
    return connect.call("GET", "/connectors?expand=info&expand=status", null);
  }

  public Api cluster() {
    return connect;
  }

  /** The source's settings, as the cluster has them. */
  public Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>();
    connect
        .call("GET", path + "/config", null)
        .properties()
        .forEach(setting -> settings.put(setting.getKey(), setting.getValue().asText()));
    return settings;
  }

  /** A worker stores a new source's first offset after a minute, or when the source stops. */
  @Override
  public State read() throws InterruptedException {
    Optional<Checkpoint> stored = stored();
    if (stored.isPresent() || !connectorState().equals("RUNNING")) {
      return stored.orElseGet(Checkpoint::none).state();
    }
    return change(UnaryOperator.identity());
  }

  public Checkpoint checkpoint() {
    return stored().orElseGet(Checkpoint::none);
  }

  @SuppressWarnings("unchecked")
  private Optional<Checkpoint> stored() {
    JsonNode partition = Json.tree(partition());
    return connect
        .call("GET", path + "/offsets", null)
        .path("offsets")
        .valueStream()
        .filter(stored -> stored.path("partition").equals(partition))
        .findFirst()
        .map(
            stored ->
                Checkpoint.read(Json.read(stored.path("offset").toString(), Map.class), null));
  }

  @Override
  public State change(UnaryOperator<State> change) throws InterruptedException {
    boolean paused = connectorState().equals("PAUSED");
    send("PUT", "/stop", null);
    try {
      awaitStopped();
      Optional<Checkpoint> stored = stored();
      Checkpoint old = stored.orElseGet(Checkpoint::none);
      State state = change.apply(old.state());
      // A made-up offset would look like a gap to a source that has yet to start.
      if (stored.isPresent() ? !state.equals(old.state()) : state.history().resync()) {
        Map<String, Object> offset =
            Map.of("partition", partition(), "offset", new Checkpoint(old.lsn(), state));
        send("PATCH", "/offsets", Json.tree(Map.of("offsets", List.of(offset))));
      }
      return state;
    } finally {
      send("PUT", paused ? "/pause" : "/resume", null);
    }
  }

  /** Stopping a connector sets off a rebalance, during which a worker turns requests down. */
  private void send(String method, String action, @Nullable JsonNode body)
      throws InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (true) {
      try {
        connect.call(method, path + action, body);
        return;
      } catch (Problem e) {
        if (Instant.now().isAfter(deadline) || !UNSETTLED.matcher(e.what()).find()) {
          throw e;
        }
        Thread.sleep(LOOK_MILLIS);
      }
    }
  }

  private String connectorState() {
    return status().path("connector").path("state").asText();
  }

  private void awaitStopped() throws InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    for (JsonNode status = status();
        !status.path("connector").path("state").asText().equals("STOPPED")
            || !status.path("tasks").isEmpty();
        status = status()) {
      if (Instant.now().isAfter(deadline)) {
        throw new Problem(
            "The connector did not stop, so nothing was changed.", "See the worker's log.");
      }
      Thread.sleep(LOOK_MILLIS);
    }
  }

  private JsonNode status() {
    return connect.call("GET", path + "/status", null);
  }

  private Map<String, String> partition() {
    Map<String, String> partition = SourceConfig.partition(settings());
    if (partition.values().stream().anyMatch(value -> value.contains("${"))) {
      throw new Problem(
          "The source's topic.prefix or slot.name comes from a config provider, which only the worker can read.",
          "Write these two settings out in the connector's JSON.");
    }
    return partition;
  }
}
