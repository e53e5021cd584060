package io.walhouse.standalone.control;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.http.JsonApi;
import io.walhouse.standalone.http.JsonClient;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A source in a Connect cluster, reached through the REST API alone. To apply a command, the
 * connector is stopped, its offset is edited, and it is put back in the state that it had.
 */
public final class ConnectSourceControl implements SourceControl {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Polling POLLING = Polling.every(Duration.ofMillis(200)).atMost(TIMEOUT);

  private final JsonClient connect;
  private final String name;
  private final String path;

  private ConnectSourceControl(JsonClient connect, String name) {
    this.connect = connect;
    this.name = name;
    path = pathOf(name);
  }

  /**
   * The cluster's Walhouse Postgres sources in the order of their names, or the one that is named.
   */
  public static List<ConnectSourceControl> in(URI url, @Nullable String connector) {
    JsonClient connect = new JsonClient(url, null, "Check the --connect address.");
    if (connector != null) {
      return List.of(new ConnectSourceControl(connect, connector));
    }
    List<ConnectSourceControl> sources =
        connect.call("GET", "/connectors?expand=info", null).properties().stream()
            .map(ConnectorSettings::listed)
            .filter(ConnectorSettings::isPostgresSource)
            .map(ConnectorSettings::name)
            .sorted()
            .map(name -> new ConnectSourceControl(connect, name))
            .toList();
    if (sources.isEmpty()) {
      throw new ActionableException(
          "The cluster runs no Walhouse Postgres source.",
          "Check the --connect address. To remove what a deleted one has left, give its JSON to `walhouse remove` with --config.");
    }
    return sources;
  }

  /** A connector's path in the REST API. */
  public static String pathOf(String connector) {
    return "/connectors/" + SourceNames.encode(connector);
  }

  @Override
  public String name() {
    return name;
  }

  /** What to tell a user who waits for a source that somebody has stopped or paused. */
  public Optional<String> pausedNotice() {
    String state = connectorState();
    return state.equals("STOPPED") || state.equals("PAUSED")
        ? Optional.of(
            "Connector %s is %s, and copies nothing until you resume it: %s"
                .formatted(name, state.toLowerCase(Locale.ROOT), resumeRequest()))
        : Optional.empty();
  }

  private String resumeRequest() {
    return "PUT " + path + "/resume";
  }

  /** Every connector of the cluster by its name, with {@code info} and {@code status}. */
  public JsonNode connectors() {
    return connect.call("GET", "/connectors?expand=info&expand=status", null);
  }

  public JsonApi cluster() {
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

  /**
   * A worker stores a new source's first offset after a minute, or when the source stops, so this
   * may stop it briefly.
   */
  @Override
  public StateReport read() throws InterruptedException {
    Optional<StoredOffset> stored = stored();
    if (stored.isPresent() || !connectorState().equals("RUNNING")) {
      return stored.orElseGet(StoredOffset::none).state();
    }
    return whileStopped(this::offset).state();
  }

  public StoredOffset offset() {
    return stored().orElseGet(StoredOffset::none);
  }

  private Optional<StoredOffset> stored() {
    JsonNode partition = Json.tree(partition());
    return connect
        .call("GET", path + "/offsets", null)
        .path("offsets")
        .valueStream()
        .filter(stored -> stored.path("partition").equals(partition))
        .findFirst()
        .map(stored -> StoredOffset.parse(stored.path("offset").toString()));
  }

  @Override
  public StateReport apply(SourceCommand command) throws InterruptedException {
    return whileStopped(
            () -> {
              StoredOffset old = offset();
              Optional<StoredOffset> changed = old.apply(command);
              changed.ifPresent(this::replace);
              return changed.orElse(old);
            })
        .state();
  }

  /** Stops the connector, and leaves it so. */
  public void stop() throws InterruptedException {
    setTargetState("/stop");
    await(this::isStopped, "did not stop, so nothing was changed");
  }

  /** Creates the connector, and waits until the worker knows its status. */
  public void create(Map<String, String> settings) throws InterruptedException {
    connect.call("PUT", path + "/config", Json.tree(settings));
    await(() -> connectors().path(name).has("status"), "has not started");
  }

  public void delete() {
    connect.call("DELETE", path, null);
  }

  private StoredOffset whileStopped(Supplier<StoredOffset> work) throws InterruptedException {
    String before = connectorState();
    try (ExitDelay exit = new ExitDelay()) {
      try {
        setTargetState("/stop");
        await(() -> exit.isRequested() || isStopped(), "did not stop, so nothing was changed");
        if (exit.isRequested()) {
          throw new ActionableException(
              "The command was interrupted, and changed nothing.", "Run it again.");
        }
        return work.get();
      } finally {
        restore(before);
      }
    }
  }

  /**
   * For a stopped connector. Null deletes the offset. The leader answers 400 until it too has seen
   * the connector stop. If somebody has resumed the connector meanwhile, the offset is out of date,
   * and is not offered again.
   */
  public void replace(@Nullable StoredOffset offset) {
    Map<String, @Nullable Object> entry = new HashMap<>(Map.of("partition", partition()));
    entry.put("offset", offset == null ? null : offset.toJson());
    connect
        .retrying(
            TIMEOUT,
            status ->
                JsonClient.isTransient(status)
                    || (status == 400 && connectorState().equals("STOPPED")))
        .call("PATCH", path + "/offsets", Json.tree(Map.of("offsets", List.of(entry))));
  }

  /** Waits for the status to follow, or the next change would take our stop for an operator's. */
  private void restore(String state) throws InterruptedException {
    if (state.equals("STOPPED")) {
      return;
    }
    try {
      setTargetState(state.equals("PAUSED") ? "/pause" : "/resume");
      await(() -> !connectorState().equals("STOPPED"), "is still stopped");
    } catch (ActionableException e) {
      throw e.withFix("If connector " + name + " is left stopped, resume it: " + resumeRequest());
    }
  }

  /** Stopping a connector sets off a rebalance, during which a worker turns requests down. */
  private void setTargetState(String action) {
    connect.retrying(TIMEOUT, JsonClient::isTransient).call("PUT", path + action, null);
  }

  private String connectorState() {
    return status().path("connector").path("state").asText();
  }

  private boolean isStopped() {
    JsonNode status = status();
    return status.at("/connector/state").asText().equals("STOPPED")
        && status.path("tasks").isEmpty();
  }

  private void await(Polling.Probe<Boolean> condition, String failure) throws InterruptedException {
    if (!POLLING.until(condition)) {
      throw new ActionableException(
          "Connector " + name + " " + failure + ".", "See the worker's log.");
    }
  }

  private JsonNode status() {
    return connect.call("GET", path + "/status", null);
  }

  private Map<String, String> partition() {
    Map<String, String> partition = SourceConfig.partition(settings());
    if (partition.values().stream().anyMatch(value -> value.contains("${"))) {
      throw new ActionableException(
          "The source's topic.prefix or slot.name comes from a config provider, which only the worker can read.",
          "Write these two settings out in the connector's JSON.");
    }
    return partition;
  }
}
