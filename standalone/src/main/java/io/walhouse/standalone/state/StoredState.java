package io.walhouse.standalone.state;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.engine.OffsetTable;
import java.time.Duration;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The state of a standalone pipeline, straight from its offset table. */
public final class StoredState implements StateAccess, AutoCloseable {
  private static final Duration SILENCE = Duration.ofSeconds(10);

  private final ClickHouseClient server;
  private final OffsetTable offsets;
  private final SourceConfig source;
  private final String name;
  private final String key;

  public StoredState(ProcessSettings connectors) {
    source = new SourceConfig(connectors.postgres().settings());
    name = connectors.postgres().name();
    key = OffsetTable.key(name, source.partition());
    server = new ClickHouseClient(new SinkConfig(connectors.sink().settings()));
    offsets = new OffsetTable(server);
  }

  @Override
  public String name() {
    return name;
  }

  @SuppressWarnings("unchecked")
  public SourceOffset offset() {
    return offsets
        .get(key)
        .map(json -> SourceOffset.read(Json.read(json, Map.class), null))
        .orElseGet(SourceOffset::none);
  }

  @Override
  public ReplicationState read() {
    return offset().state();
  }

  /** A running pipeline would overwrite the change, so it must be stopped. */
  @Override
  public ReplicationState change(UnaryOperator<ReplicationState> change) {
    try (PostgresSession session = source.sessions().open(SILENCE)) {
      if (ReplicationSlot.read(session, source.slot())
          .filter(slot -> slot.pid() != 0)
          .isPresent()) {
        throw new ActionableException(
            "Slot " + source.slot() + " is in use.",
            "Stop Walhouse first, or use `walhouse backfill` to copy tables while it runs.");
      }
    }
    SourceOffset old = offset();
    ReplicationState state = change.apply(old.state());
    offsets.put(key, Json.write(new SourceOffset(old.lsn(), state).with(old.witness())));
    return state;
  }

  /**
   * From the rows themselves, since the offset may have been lost. Those of other sources count
   * too, which at worst skips some numbers.
   */
  public int highestEpochWritten() {
    return server
        .query(
            "SELECT table FROM system.columns WHERE database = {db:String} AND name = '_version' AND type = 'UInt128' AND table IN (SELECT name FROM system.tables WHERE database = {db:String} AND engine LIKE '%MergeTree')",
            Map.of("db", server.database()))
        .stream()
        .mapToInt(
            table ->
                Integer.parseInt(
                    server
                        .query(
                            "SELECT bitShiftRight(max(_version), 104) FROM "
                                + server.table(table.get(0)))
                        .get(0)
                        .get(0)))
        .max()
        .orElse(0);
  }

  @Override
  public void close() {
    server.close();
  }
}
