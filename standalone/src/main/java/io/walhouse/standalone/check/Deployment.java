package io.walhouse.standalone.check;

import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.pipeline.Setup;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.standalone.api.BackfillApi;
import io.walhouse.standalone.config.Connector;
import io.walhouse.standalone.config.Connectors;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.http.Api;
import io.walhouse.standalone.http.Endpoint;
import io.walhouse.standalone.state.StoredState;
import io.walhouse.transforms.Mapper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One source and its sink, as a command sees them from outside, under either host. Each part is
 * made when first needed.
 */
public final class Deployment implements AutoCloseable {
  private final Connectors connectors;
  private final @Nullable Cluster cluster;
  private final Environment environment;
  private @Nullable Setup setup;
  private @Nullable ClickHouse clickHouse;
  private @Nullable StoredState stored;

  private @Nullable Mapper mapper;

  public Deployment(Connectors connectors, @Nullable Cluster cluster, Environment environment) {
    this.connectors = connectors;
    this.cluster = cluster;
    this.environment = environment;
  }

  Connectors connectors() {
    return connectors;
  }

  /** That of the source's connector. */
  public String name() {
    return cluster == null ? connectors.sources().get(0).name() : cluster.source().name();
  }

  /** Null for the standalone. */
  public @Nullable Cluster cluster() {
    return cluster;
  }

  public Setup setup() {
    if (setup == null) {
      setup = new SourceConfig(connectors.postgres().settings()).setup();
    }
    return setup;
  }

  /** That of the source, else that of the sink. */
  public @Nullable Mapper mapper() {
    for (Connector connector : List.of(connectors.postgres(), connectors.sink())) {
      mapper = mapper != null ? mapper : Mapper.ofConnector(connector.settings());
    }
    return mapper;
  }

  public ClickHouse clickHouse() {
    if (clickHouse == null) {
      clickHouse = new ClickHouse(new SinkConfig(connectors.sink().settings()));
    }
    return clickHouse;
  }

  /** The source's durable position. */
  public Checkpoint checkpoint() {
    if (cluster != null) {
      return cluster.source().checkpoint();
    }
    if (stored == null) {
      stored = new StoredState(connectors);
    }
    return stored.checkpoint();
  }

  /** The routes under {@code /api/backfill}. */
  public Api backfill() {
    return cluster == null
        ? Endpoint.of(environment).client()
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
