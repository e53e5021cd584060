package io.walhouse.standalone.check;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.Problem;
import io.walhouse.standalone.config.Connector;
import io.walhouse.standalone.config.Connectors;
import io.walhouse.standalone.http.Api;
import io.walhouse.standalone.state.ConnectState;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigTransformer;
import org.jspecify.annotations.Nullable;

/** A source and its sink in a Kafka Connect cluster, seen through the REST API. */
public final class Cluster {
  private final Api connect;
  private final ConnectState source;
  private final Map<String, String> sourceSettings;
  private final Connector sink;

  /** Without a name, the sink is the one that reads the source's topics. */
  public Cluster(ConnectState source, @Nullable String sinkName) {
    connect = source.cluster();
    this.source = source;
    sourceSettings = source.settings();
    List<Connector> sinks =
        source.connectors().properties().stream()
            .map(Connector::listed)
            .filter(Connector::isClickHouseSink)
            .toList();
    List<Connector> chosen =
        sinks.stream()
            .filter(
                any ->
                    sinkName != null
                        ? any.name().equals(sinkName)
                        : sinks.size() == 1 || any.reads(sourceSettings))
            .toList();
    if (chosen.size() != 1) {
      throw new Problem(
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
  public static List<ConnectState> readBy(@Nullable String sinkName, List<ConnectState> sources) {
    if (sinkName == null || sources.size() == 1) {
      return sources;
    }
    JsonNode listed = sources.get(0).connectors().path(sinkName);
    Connector named = Connector.listed(Map.entry(sinkName, listed));
    return sources.stream()
        .filter(source -> !listed.isMissingNode() && named.reads(source.settings()))
        .toList();
  }

  public ConnectState source() {
    return source;
  }

  /**
   * A reference to a worker's secret is not filled in here: the cluster must not choose which local
   * file is read.
   */
  public Connectors connectors() {
    Connector postgres = new Connector(sourceSettings);
    for (Connector connector : List.of(postgres, sink)) {
      connector
          .settings()
          .forEach(
              (key, value) -> {
                if (key.matches("(database|clickhouse|column|transforms)\\..*")
                    && ConfigTransformer.DEFAULT_PATTERN.matcher(value).find()) {
                  throw new Problem(
                      "Setting "
                          + key
                          + " of connector "
                          + connector
                          + " refers to a secret on the workers.",
                      "Give the JSON of both connectors with --config as well, with secrets that this machine has.");
                }
              });
    }
    return new Connectors(List.of(postgres), sink);
  }

  /** A text that changes as the sink gets on with a topic. Throws if the sink is not running. */
  public String sinkOffsets(String topic) {
    String path = ConnectState.pathOf(sink.name());
    JsonNode tasks = connect.call("GET", path + "/status", null).path("tasks");
    if (tasks.isEmpty()
        || !tasks.valueStream().allMatch(task -> task.path("state").asText().equals("RUNNING"))) {
      throw new Problem(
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
