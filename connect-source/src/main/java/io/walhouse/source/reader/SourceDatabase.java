package io.walhouse.source.reader;

import io.walhouse.contract.TableName;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationDryRun;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.BlockingReadCanceller;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.replication.SourceReports;
import io.walhouse.source.wal.ReplicationSlot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Reads the source's database from outside the running source, as {@code verify} does. Its reads
 * give way to the application like those of a backfill. One thread uses it.
 */
public final class SourceDatabase implements AutoCloseable {

  private final ReplicationSettings settings;
  private final BlockingReadCanceller canceller;
  private final TableReader reader;

  public SourceDatabase(SourceConfig config) {
    settings = config.replicationSettings();
    canceller = new BlockingReadCanceller(settings.sessions());
    reader = new TableReader(settings.sessions(), canceller);
  }

  /** The tables that the settings select, as Postgres' catalog showed them at one moment. */
  public final class Tables {
    private final Map<Long, PublishedTable> byOid = new HashMap<>();
    private final Map<Long, TableName> aliases;
    private final StateReport state;

    private Tables(CatalogWatcher.Reading reading, StateReport state) {
      this.state = state;
      reading.tables().forEach(table -> byOid.put(table.oid(), table));
      aliases = reading.aliases();
    }

    /** Throws if the settings or the mapper do not suit the table. */
    public Optional<SourceTable> get(long oid) {
      return Optional.ofNullable(byOid.get(oid))
          .map(
              table ->
                  new SourceTable(
                      new CapturedTable(
                          table,
                          aliases.get(oid),
                          state.table(oid).map(TableReport::formerNames).orElse(Map.of()),
                          settings.rules()),
                      settings.rules()));
    }

    /** From the planner's statistics. */
    public long estimateRows(List<Long> oids) {
      List<Long> parts =
          oids.stream()
              .map(byOid::get)
              .filter(Objects::nonNull)
              .flatMap(table -> table.parts().stream())
              .map(PublishedTable.Part::oid)
              .toList();
      return Long.parseLong(
          reader
              .session()
              .text(
                  "SELECT coalesce(sum(greatest(reltuples::int8, 0)), 0) FROM pg_class WHERE oid = ANY ("
                      + PostgresSql.oids(parts)
                      + ")"));
    }
  }

  /** {@code state} tells under which names the settings know renamed tables. */
  public Tables readTables(StateReport state) {
    Map<Long, TableName> firstNames =
        state.tables().stream().collect(Collectors.toMap(TableReport::oid, TableReport::firstName));
    return new Tables(
        PublicationDryRun.of(reader.session(), settings.rules(), firstNames).reading(), state);
  }

  public PostgresRowReader rows(SourceTable table) {
    return new PostgresRowReader(reader, table);
  }

  /** A WAL position after every commit so far. */
  public long currentLsn() {
    return reader.session().currentLsn();
  }

  /** Writes to the WAL, and returns a position that a running source is sure to reach. */
  public long writeMarker() {
    return reader.session().writeMarker();
  }

  public boolean isSlotInUse() {
    return ReplicationSlot.read(reader.session(), settings.slot())
        .map(SourceReports::of)
        .filter(SlotReport::inUse)
        .isPresent();
  }

  /** For after a failure, which may have left the connection within a transaction or a query. */
  public void reconnect() {
    reader.disconnect();
  }

  @Override
  public void close() {
    reader.close();
    canceller.close();
  }
}
