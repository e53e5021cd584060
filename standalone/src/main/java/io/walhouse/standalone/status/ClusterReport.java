package io.walhouse.standalone.status;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import io.walhouse.sink.SinkHolds;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.api.StateReport;
import io.walhouse.standalone.backfill.JobJson;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.control.ConnectSourceControl;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * What a Connect cluster's REST API, and Postgres, tell of some sources and the sinks that read
 * their topics. Fields that {@link StatusReport} has too mean the same, but lag ends at Kafka.
 */
@JsonNaming(SnakeCaseStrategy.class)
public record ClusterReport(
    PipelineState state,
    @Nullable Long lagBytes,
    @Nullable Long retainedWalBytes,
    @Nullable List<StatusReport.Source> sources,
    List<HoldReport> held,
    List<StatusReport.LeftTable> left,
    List<ClusterReport.ConnectorStatus> connectors,
    List<String> sourceTables,
    List<JsonNode> jobs,
    List<StatusReport.Note> warnings) {

  private static final Pattern OWN_MESSAGE =
      Pattern.compile("(?m)^(?:Caused by: )?io\\.walhouse\\.[\\w.$]+: (.*)");

  /** A connector. Its state is the worst of its own and its tasks'. */
  record ConnectorStatus(String name, PipelineState state, int tasks, @Nullable String error) {}

  public static ClusterReport of(List<ConnectSourceControl> cluster) {
    if (cluster.size() == 1) {
      return of(cluster.get(0), null);
    }
    List<ClusterReport> each = new ArrayList<>();
    List<StatusReport.Source> sources = new ArrayList<>();
    for (ConnectSourceControl source : cluster) {
      ClusterReport one = of(source, source.name());
      each.add(one);
      sources.add(
          new StatusReport.Source(
              source.name(), one.state, null, one.lagBytes, one.retainedWalBytes, null));
    }
    return new ClusterReport(
        each.stream().map(ClusterReport::state).sorted().findFirst().orElseThrow(),
        StatusReport.Source.highest(sources, StatusReport.Source::lagBytes),
        StatusReport.Source.highest(sources, StatusReport.Source::retainedWalBytes),
        sources,
        each.stream().flatMap(one -> one.held.stream()).distinct().toList(),
        each.stream().flatMap(one -> one.left.stream()).toList(),
        each.stream()
            .flatMap(one -> one.connectors.stream())
            .distinct()
            .sorted(comparing(ConnectorStatus::name))
            .toList(),
        each.stream().flatMap(one -> one.sourceTables.stream()).toList(),
        JobJson.merge(each.stream().map(ClusterReport::jobs).toList()),
        each.stream().flatMap(one -> one.warnings.stream()).toList());
  }

  /** {@code label} is the source's name where there are several. */
  private static ClusterReport of(ConnectSourceControl cluster, @Nullable String label) {
    Map<String, String> settings = cluster.settings();
    List<ConnectorStatus> connectors = new ArrayList<>();
    List<ConnectorSettings> sinks = new ArrayList<>();
    for (Map.Entry<String, JsonNode> connector : cluster.connectors().properties()) {
      ConnectorSettings listed = ConnectorSettings.listed(connector);
      if (listed.isClickHouseSink() && listed.reads(settings)) {
        sinks.add(listed);
      }
      if (listed.name().equals(settings.get(ConnectorSettings.NAME)) || sinks.contains(listed)) {
        connectors.add(connectorStatus(connector.getKey(), connector.getValue().path("status")));
      }
    }
    connectors.sort(comparing(ConnectorStatus::name));
    StateReport stored = cluster.offset().state();
    List<JobReport> jobs = stored.jobs();
    List<PipelineState> states =
        new ArrayList<>(connectors.stream().map(ConnectorStatus::state).toList());
    states.add(PipelineState.ofBackfills(jobs));
    List<StatusReport.Note> warnings = new ArrayList<>();
    if (sinks.isEmpty()) {
      warnings.add(
          note("No ClickHouse sink in this cluster reads the topics of " + cluster.name() + "."));
    }
    List<HoldReport> held = new ArrayList<>();
    stored.holds().forEach(hold -> held.add(HoldReport.of(label, hold)));
    for (ConnectorSettings sink : sinks) {
      try (ClickHouseClient server = sink.clickHouseClient()) {
        SinkHolds.read(server, sink.name()).forEach(hold -> held.add(HoldReport.of(null, hold)));
      } catch (KafkaException e) {
        warnings.add(
            note(
                "The held tables cannot be read from here with the settings of "
                    + sink.name()
                    + ": "
                    + e.getMessage()));
      }
    }
    states.add(held.isEmpty() ? PipelineState.STREAMING : PipelineState.HELD);
    SlotReport slot = null;
    try {
      slot = new SourceConfig(settings).readSlot().orElse(null);
      states.add(slot == null || !slot.inUse() ? PipelineState.WAITING : PipelineState.STREAMING);
    } catch (KafkaException e) {
      warnings.add(
          note(
              "The slot cannot be read from here with the settings of "
                  + cluster.name()
                  + ": "
                  + e.getMessage()));
    }
    return new ClusterReport(
        states.stream().sorted().findFirst().orElseThrow(),
        slot == null ? null : slot.lagBytes(),
        slot == null ? null : slot.retainedBytes(),
        null,
        held,
        stored.left().stream().map(table -> StatusReport.LeftTable.of(label, table)).toList(),
        connectors,
        stored.tableNames().stream()
            .map(table -> label == null ? table : label + ":" + table)
            .toList(),
        JobJson.latestFirst(jobs, label),
        warnings);
  }

  private static ConnectorStatus connectorStatus(String name, JsonNode status) {
    JsonNode tasks = status.path("tasks");
    JsonNode worst =
        Stream.concat(Stream.of(status.path("connector")), tasks.valueStream())
            .min(comparing(ClusterReport::state))
            .orElseThrow();
    PipelineState state =
        tasks.isEmpty() && state(worst).isReady() ? PipelineState.STARTING : state(worst);
    String trace = worst.path("trace").asText();
    Matcher own = OWN_MESSAGE.matcher(trace);
    return new ConnectorStatus(
        name,
        state,
        tasks.size(),
        own.find() ? own.group(1) : trace.lines().findFirst().orElse(null));
  }

  private static PipelineState state(JsonNode status) {
    return switch (status.path("state").asText()) {
      case "RUNNING" -> PipelineState.STREAMING;
      case "FAILED" -> PipelineState.FAILED;
      case "PAUSED", "STOPPED" -> PipelineState.PAUSED;
      default -> PipelineState.STARTING;
    };
  }

  private static StatusReport.Note note(String text) {
    return new StatusReport.Note(System.currentTimeMillis(), text);
  }
}
