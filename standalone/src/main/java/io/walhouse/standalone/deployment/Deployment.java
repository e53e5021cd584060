package io.walhouse.standalone.deployment;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.contract.config.LossySettings;
import io.walhouse.diagnostics.check.CheckedPipeline;
import io.walhouse.diagnostics.verify.VerifiedPipeline;
import io.walhouse.sink.SinkHolds;
import io.walhouse.sink.SinkProgress;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.TableReport;
import io.walhouse.standalone.backfill.BackfillApi;
import io.walhouse.standalone.backfill.JobJson;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.control.OfflineSourceControl;
import io.walhouse.standalone.http.HttpEndpoint;
import io.walhouse.standalone.http.JsonApi;
import io.walhouse.transforms.Mapper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One source and its sink, as {@code check}, {@code verify} and {@code wait} see them, under either
 * host. Each part is made when first needed.
 */
public final class Deployment implements CheckedPipeline, VerifiedPipeline, AutoCloseable {
  private final ProcessSettings connectors;
  private final @Nullable ConnectDeployment cluster;
  private final Environment environment;

  private @Nullable ClickHouseClient clickHouse;
  private @Nullable OfflineSourceControl stored;

  private @Nullable Mapper mapper;
  private @Nullable Predicate<TableName> sinkMaps;

  public Deployment(
      ProcessSettings connectors, @Nullable ConnectDeployment cluster, Environment environment) {
    this.connectors = connectors;
    this.cluster = cluster;
    this.environment = environment;
  }

  @Override
  public List<ConnectorSettings> sources() {
    return connectors.sources();
  }

  @Override
  public ConnectorSettings sink() {
    return connectors.sink();
  }

  /** The name of the source's connector. */
  public String name() {
    return cluster == null ? connectors.sources().get(0).name() : cluster.source().name();
  }

  @Override
  public boolean usesKafka() {
    return cluster != null;
  }

  @Override
  public Map<String, String> sourceSettings() {
    return connectors.postgres().settings();
  }

  @Override
  public @Nullable Mapper mapper() {
    for (ConnectorSettings connector : List.of(connectors.postgres(), connectors.sink())) {
      mapper = mapper != null ? mapper : Mapper.ofConnector(connector.settings());
    }
    return mapper;
  }

  @Override
  public ClickHouseClient clickHouse() {
    if (clickHouse == null) {
      clickHouse = connectors.sink().clickHouseClient();
    }
    return clickHouse;
  }

  @Override
  public StoredOffset offset() {
    if (cluster != null) {
      return cluster.source().offset();
    }
    if (stored == null) {
      stored = new OfflineSourceControl(connectors);
    }
    return stored.offset();
  }

  @Override
  public List<TableHold> holds() {
    return Stream.concat(
            offset().state().holds().stream(), SinkHolds.read(clickHouse(), sink().name()).stream())
        .toList();
  }

  @Override
  public SinkProgress sinkProgress() {
    String prefix = sourceSettings().getOrDefault("topic.prefix", "").strip();
    String database = sourceSettings().getOrDefault("database.dbname", "").strip();
    return new SinkProgress(
        clickHouse(),
        sink().name(),
        origin -> origin.server().equals(prefix) && origin.database().equals(database));
  }

  @Override
  public boolean sinkTakes(TableReport table) {
    String topic =
        (sourceSettings().getOrDefault("topic.prefix", "").strip() + "." + table.name())
            .replaceAll("[^\\w.-]", "_");
    if (sinkMaps == null) {
      sinkMaps = loadSinkMapper();
    }
    return (connectors.postgres().mayRenameTopics() || sink().subscription().test(topic))
        && (sinkMaps.test(table.name()) || sinkMaps.test(table.firstName()));
  }

  private Predicate<TableName> loadSinkMapper() {
    try {
      Mapper ofSink = Mapper.ofConnector(sink().settings());
      return ofSink == null ? table -> true : ofSink::maps;
    } catch (ActionableException onlyOnTheWorkers) {
      return table -> true;
    }
  }

  @Override
  public boolean flattens() {
    return LossySettings.flattens(sourceSettings()) || LossySettings.flattens(sink().settings());
  }

  @Override
  public int startBackfill(TableName table, List<List<String>> keys) {
    Map<String, Object> request = new HashMap<>(Map.of("tables", List.of(table.toString())));
    if (!keys.isEmpty()) {
      request.put("keys", keys);
    }
    JsonApi api =
        cluster == null
            ? HttpEndpoint.of(environment).client()
            : new BackfillApi(List.of(cluster.source())).client();
    JsonNode reply =
        api.call("POST", BackfillApi.PATH + SourceNames.query(name()), Json.tree(request));
    return Integer.parseInt(JobJson.number(reply.at("/jobs/0/id").asText("0")));
  }

  @Override
  public String sinkOffsets(String topic) {
    return requireNonNull(cluster).sinkOffsets(topic);
  }

  @Override
  public void close() {
    if (stored != null) {
      stored.close();
    }
    if (clickHouse != null) {
      clickHouse.close();
    }
  }
}
