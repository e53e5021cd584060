package io.walhouse.standalone.remove;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.source.PostgresSourceConnector;
import io.walhouse.source.SourceAdmin;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.StoredOffset;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.control.ConnectSourceControl;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A source in a Connect cluster: running, stopped, or deleted with its slot and offset left behind.
 */
public final class RemovableConnector implements RemovableSource {

  private final ConnectSourceControl control;
  private final ConnectorSettings connector;
  private final boolean deleted;
  private boolean readable;

  /** {@code given} replaces the cluster's settings, and is needed once the connector is deleted. */
  public RemovableConnector(ConnectSourceControl control, @Nullable ConnectorSettings given) {
    this.control = control;
    String name = control.name();
    JsonNode listed = control.connectors().path(name);
    ConnectorSettings own = ConnectorSettings.listed(Map.entry(name, listed));
    deleted =
        listed.isMissingNode() || own.settings().containsKey(PostgresSourceConnector.PLACEHOLDER);
    readable = !deleted;
    if (deleted && given == null) {
      throw new ActionableException(
          "The cluster has no connector " + name + ".",
          "If it was deleted, give the JSON that it had with --config.");
    }
    if (!deleted && !own.isPostgresSource()) {
      throw new ActionableException(
          "Connector " + name + " is not Walhouse's Postgres source.",
          "Name that with --connector.");
    }
    if (!deleted && given != null && !partition(given).equals(partition(own))) {
      throw new ActionableException(
          "Connector " + name + " has another slot.name or topic.prefix than the file.",
          "Give the JSON that it runs with.");
    }
    connector = given != null ? given : own.requireNoWorkerSecret();
  }

  @Override
  public ConnectorSettings connector() {
    return connector;
  }

  /** A connector of another name may have taken the slot over. */
  @Override
  public void requireStoppable() {
    control.connectors().properties().stream()
        .map(ConnectorSettings::listed)
        .filter(other -> other.isPostgresSource() && !other.name().equals(control.name()))
        .filter(other -> slotAndServer(other).equals(slotAndServer(connector)))
        .findFirst()
        .ifPresent(
            other -> {
              throw new ActionableException(
                  "Connector " + other + " has the same slot, so nothing was removed.",
                  "If that one is to go too, delete it first.");
            });
  }

  @Override
  public void stop() throws InterruptedException {
    if (!deleted) {
      control.stop();
    }
    new SourceAdmin(new SourceConfig(connector.settings()))
        .requireIdleSlot("Stop whatever else reads it, and run this again.");
    if (deleted) {
      control.create(placeholder());
      control.stop();
      readable = true;
    }
  }

  /** Only what locates the offset. The file's secrets stay on this machine. */
  private Map<String, String> placeholder() {
    Map<String, String> settings = new HashMap<>(connector.settings());
    settings
        .keySet()
        .retainAll(
            Set.of(ConnectorSettings.CLASS, "topic.prefix", "slot.name", "offsets.storage.topic"));
    settings.put(PostgresSourceConnector.PLACEHOLDER, "true");
    return settings;
  }

  @Override
  public Optional<StoredOffset> offset() {
    return readable ? Optional.of(control.offset()) : Optional.empty();
  }

  @Override
  public void forget(StoredOffset offset) {
    control.replace(offset.remainder().orElse(null));
  }

  @Override
  public String finish() {
    if (deleted) {
      control.delete();
      return "A new connector " + control.name() + " makes a first start.";
    }
    return "Connector %s is stopped. Delete it with DELETE %s. If you resume it, it makes a first start."
        .formatted(control.name(), ConnectSourceControl.pathOf(control.name()));
  }

  @Override
  public void close() {}

  private static Map<String, String> partition(ConnectorSettings source) {
    return SourceConfig.partition(source.settings());
  }

  private static List<String> slotAndServer(ConnectorSettings source) {
    return List.of(
        partition(source).getOrDefault("slot", ""),
        source.settings().getOrDefault("database.hostname", ""),
        source.settings().getOrDefault("database.port", "5432"));
  }
}
