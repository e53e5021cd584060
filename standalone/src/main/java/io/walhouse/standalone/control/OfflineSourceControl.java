package io.walhouse.standalone.control;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.embedded.OffsetTable;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The source of a standalone in another process, through its offset table. */
public final class OfflineSourceControl implements SourceControl, AutoCloseable {

  private final ClickHouseClient server;
  private final OffsetTable offsets;
  private final SourceConfig source;
  private final String name;
  private final String key;

  public OfflineSourceControl(ProcessSettings connectors) {
    source = new SourceConfig(connectors.postgres().settings());
    name = connectors.postgres().name();
    key = OffsetTable.key(name, source.partition());
    server = connectors.sink().clickHouseClient();
    offsets = new OffsetTable(server);
  }

  @Override
  public String name() {
    return name;
  }

  public StoredOffset offset() {
    return offsets.get(key).map(StoredOffset::parse).orElseGet(StoredOffset::none);
  }

  @Override
  public StateReport read() {
    return offset().state();
  }

  /** A running pipeline would overwrite the change, so it must be stopped. */
  @Override
  public StateReport apply(SourceCommand command) {
    if (source.readSlot().filter(SlotReport::inUse).isPresent()) {
      throw new ActionableException(
          "Slot " + source.slot() + " is in use.",
          "Stop Walhouse first, or use `walhouse backfill` to copy tables while it runs.");
    }
    StoredOffset old = offset();
    Optional<StoredOffset> changed = old.apply(command);
    changed.ifPresent(this::replace);
    return changed.orElse(old).state();
  }

  /** Null deletes the offset. */
  public void replace(@Nullable StoredOffset offset) {
    offsets.put(key, offset == null ? "" : offset.toJson().toString());
  }

  /**
   * Reads the rows themselves, since the offset may have been lost. Rows of other sources count
   * too, which at worst skips some epochs.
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
