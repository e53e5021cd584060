package io.walhouse.standalone.deployment;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.control.ConnectSourceControl;
import io.walhouse.standalone.http.JsonApi;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A source and its sink in a Kafka Connect cluster, seen through the REST API. */
public final class ConnectDeployment {
  private final JsonApi connect;
  private final ConnectSourceControl source;
  private final Map<String, String> sourceSettings;
  private final ConnectorSettings sink;

  /** Without a name, the sink is the one that reads the source's topics. */
  public ConnectDeployment(ConnectSourceControl source, @Nullable String sinkName) {
    connect = source.cluster();
    this.source = source;
    sourceSettings = source.settings();
    List<ConnectorSettings> sinks =
        source.connectors().properties().stream()
            .map(ConnectorSettings::listed)
            .filter(ConnectorSettings::isClickHouseSink)
            .toList();
    List<ConnectorSettings> chosen =
        sinks.stream()
            .filter(
                any ->
                    sinkName != null
                        ? any.name().equals(sinkName)
                        : sinks.size() == 1 || any.reads(sourceSettings))
            .toList();
    if (chosen.size() != 1) {
      throw new ActionableException(
          "The cluster has "
              + chosen.size()
              + " ClickHouse sinks "
              + (sinkName == null ? "for source " + source.name() : "named " + sinkName)
              + ", among "
              + sinks
              + ".",
          "Name one with --sink, or another source with --connector.");
    }
    sink = chosen.get(0);
  }

  /** Of several sources, those that a sink reads. All, if none is named. */
  public static List<ConnectSourceControl> readBy(
      @Nullable String sinkName, List<ConnectSourceControl> sources) {
    if (sinkName == null || sources.size() == 1) {
      return sources;
    }
    JsonNode listed = sources.get(0).connectors().path(sinkName);
    ConnectorSettings named = ConnectorSettings.listed(Map.entry(sinkName, listed));
    return sources.stream()
        .filter(source -> !listed.isMissingNode() && named.reads(source.settings()))
        .toList();
  }

  ConnectSourceControl source() {
    return source;
  }

  public ProcessSettings connectors() {
    return new ProcessSettings(
        List.of(new ConnectorSettings(sourceSettings).requireNoWorkerSecret()),
        sink.requireNoWorkerSecret());
  }

  /** A text that changes as the sink gets on with a topic. Throws if the sink is not running. */
  String sinkOffsets(String topic) {
    String path = ConnectSourceControl.pathOf(sink.name());
    JsonNode tasks = connect.call("GET", path + "/status", null).path("tasks");
    if (tasks.isEmpty()
        || !tasks.valueStream().allMatch(task -> task.path("state").asText().equals("RUNNING"))) {
      throw new ActionableException(
          "Some rows differ, but sink " + sink + " is not running, so they may only be late.",
          "Resume or restart it, and verify again.");
    }
    return connect
        .call("GET", path + "/offsets", null)
        .path("offsets")
        .valueStream()
        .filter(offset -> offset.path("partition").path("kafka_topic").asText().equals(topic))
        .map(JsonNode::toString)
        .sorted()
        .collect(joining());
  }
}
