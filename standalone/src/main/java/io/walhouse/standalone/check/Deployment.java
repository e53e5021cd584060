package io.walhouse.standalone.check;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.standalone.api.BackfillApi;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.http.HttpEndpoint;
import io.walhouse.standalone.http.JsonApi;
import io.walhouse.standalone.state.StoredState;
import io.walhouse.transforms.Mapper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One source and its sink, as a command sees them from outside, under either host. Each part is
 * made when first needed.
 */
public final class Deployment implements AutoCloseable {
  private final ProcessSettings connectors;
  private final @Nullable ConnectDeployment cluster;
  private final Environment environment;
  private @Nullable ReplicationSettings settings;
  private @Nullable ClickHouseClient clickHouse;
  private @Nullable StoredState stored;

  private @Nullable Mapper mapper;

  public Deployment(
      ProcessSettings connectors, @Nullable ConnectDeployment cluster, Environment environment) {
    this.connectors = connectors;
    this.cluster = cluster;
    this.environment = environment;
  }

  ProcessSettings connectors() {
    return connectors;
  }

  /** That of the source's connector. */
  public String name() {
    return cluster == null ? connectors.sources().get(0).name() : cluster.source().name();
  }

  /** Null for the standalone. */
  public @Nullable ConnectDeployment cluster() {
    return cluster;
  }

  public ReplicationSettings settings() {
    if (settings == null) {
      settings = new SourceConfig(connectors.postgres().settings()).replicationSettings();
    }
    return settings;
  }

  /** That of the source, else that of the sink. */
  public @Nullable Mapper mapper() {
    for (ConnectorSettings connector : List.of(connectors.postgres(), connectors.sink())) {
      mapper = mapper != null ? mapper : Mapper.ofConnector(connector.settings());
    }
    return mapper;
  }

  public ClickHouseClient clickHouse() {
    if (clickHouse == null) {
      clickHouse = new ClickHouseClient(new SinkConfig(connectors.sink().settings()));
    }
    return clickHouse;
  }

  /** The source's durable position. */
  public SourceOffset offset() {
    if (cluster != null) {
      return cluster.source().sourceOffset();
    }
    if (stored == null) {
      stored = new StoredState(connectors);
    }
    return stored.offset();
  }

  /** The routes under {@code /api/backfill}. */
  public JsonApi backfill() {
    return cluster == null
        ? HttpEndpoint.of(environment).client()
        : new BackfillApi(List.of(cluster.source())).client();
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
