package io.walhouse.sink.state;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.FsyncSettings;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The table {@code _walhouse_sources}, which holds each {@link SourceState}. Its key is the
 * destination's UUID, so a table that is dropped and created again starts with no state.
 */
public final class SourcesTable {
  private static final Logger LOG = LoggerFactory.getLogger(SourcesTable.class);
  private static final String NAME = "_walhouse_sources";
  private static final int FORMAT = 2;

  private final ClickHouseClient server;
  private final String table;
  private volatile boolean created;

  public SourcesTable(ClickHouseClient server) {
    this.server = server;
    table = server.table(NAME);
  }

  /** By the value of {@code _source}. */
  public Map<String, SourceState> of(ClickHouseTable destination) {
    return of(destination, CatalogRows.of(server));
  }

  Map<String, SourceState> of(ClickHouseTable destination, CatalogRows rows) {
    return find(rows, "destination", destination.id()).stream()
        .collect(toMap(row -> row.get(0), this::parse));
  }

  /** The tables that a script has written for the source of a shape. */
  public Set<ClickHouseTableName> scripted(Shape shape) {
    String label = requireNonNullElse(shape.route().source(), "");
    return Stream.of(label, TableSourceResolver.qualified(shape.origin(), label))
        .flatMap(source -> find(CatalogRows.of(server), "source", source).stream())
        .map(this::parse)
        .filter(state -> state.route().scripted() && state.isOf(shape.origin()))
        .map(SourceState::target)
        .collect(toSet());
  }

  /** The state that a source had when its table was renamed away from this name. */
  public Optional<SourceState> formerly(
      ClickHouseTableName name, TableOrigin origin, CatalogRows rows) {
    return find(rows, "destination", formerName(name)).stream()
        .map(this::parse)
        .filter(state -> state.isOf(origin))
        .findFirst();
  }

  public void saveFormerly(ClickHouseTableName name, SourceState state) {
    save(formerName(name), TableSourceResolver.qualified(state.origin(), ""), state);
  }

  /**
   * The states that sinks with another database keep about a table, as far as this user may see
   * them.
   */
  List<SourceState> ofOtherSinks(ClickHouseTable destination) {
    List<SourceState> found = new ArrayList<>();
    for (List<String> other :
        server.query(
            "SELECT database FROM system.tables WHERE name = %s AND database != %s"
                .formatted(literal(NAME), literal(server.database())))) {
      try {
        server
            .query(
                "SELECT source, format, state FROM %s FINAL WHERE destination = %s"
                    .formatted(quote(other.get(0), NAME), literal(destination.id())))
            .forEach(row -> found.add(parse(row)));
      } catch (RequestRefusedException e) {
        LOG.debug("The states in {} cannot be read", other.get(0), e);
      }
    }
    return found;
  }

  private static String formerName(ClickHouseTableName name) {
    return "formerly " + name.quoted();
  }

  private List<List<String>> find(CatalogRows rows, String column, String key) {
    try {
      return rows.find("source, format, state", table + " FINAL WHERE true", column, key);
    } catch (RequestRefusedException e) {
      if (e.reason() != RequestRefusedException.Reason.MISSING_TABLE) {
        throw e;
      }
      created = false;
      return List.of();
    }
  }

  private SourceState parse(List<String> row) {
    if (Integer.parseInt(row.get(1)) > FORMAT) {
      throw new ActionableException(
          table + " was written by a newer Walhouse.", "Run that version.");
    }
    return Json.read(row.get(2), SourceState.class);
  }

  public void save(TableSource tableSource) {
    save(tableSource.table().id(), tableSource.source(), tableSource.state());
  }

  public void save(String destination, String source, SourceState state) {
    create();
    server.execute(
        "INSERT INTO %s (destination, source, format, state) VALUES (%s, %s, %d, %s)"
            .formatted(
                table, literal(destination), literal(source), FORMAT, literal(Json.write(state))));
  }

  /** The statement with which a user lets another source have a table. */
  String forgetting(ClickHouseTable destination) {
    return "DELETE FROM " + table + " WHERE destination = " + literal(destination.id());
  }

  private synchronized void create() {
    if (created) {
      return;
    }
    Optional<ClickHouseTable> existing =
        new ClickHouseCatalog(server).table(new ClickHouseTableName(server.database(), NAME));
    if (existing.isPresent()) {
      FsyncSettings.ensure(server, existing.get()).ifPresent(LOG::warn);
    } else {
      server.createDatabaseIfMissing();
      // With the time in the row, a replicated table does not drop a state that recurs as a
      // duplicate insert.
      server.execute(
          """
          CREATE TABLE IF NOT EXISTS %s%s (destination String, source String, format UInt16, state String,
            saved DateTime64(6, 'UTC') DEFAULT now64(6))
          ENGINE = %s ORDER BY (destination, source) SETTINGS %s%s
          """
              .formatted(
                  table,
                  server.placement().onCluster(),
                  server.placement().engineForState("ReplacingMergeTree"),
                  FsyncSettings.SETTINGS,
                  server.furtherTableSetting("index_granularity = 64")));
    }
    created = true;
  }
}
