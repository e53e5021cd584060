package io.walhouse.standalone.engine;

import io.walhouse.contract.Json;
import io.walhouse.sink.client.ClickHouse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Connect's offsets in ClickHouse, so that the position lives and dies with the data it describes.
 * Keys and values are Connect's own JSON. A write only adds a row, so a crash loses no offset.
 */
public final class OffsetTable {
  private final StateTable table;
  private final AtomicLong revision = new AtomicLong();

  public OffsetTable(ClickHouse server) {
    table =
        new StateTable(
            server,
            "_walhouse_offsets",
            "(key String, value String, revision UInt64) ENGINE = "
                + server.engineForState("ReplacingMergeTree", "revision")
                + " ORDER BY key SETTINGS old_parts_lifetime = 10 COMMENT 'Walhouse offsets, format 1'");
  }

  /** The key under which the engine stores the offset of a connector's source partition. */
  public static String key(String connector, Map<String, String> partition) {
    return Json.write(List.of(connector, partition));
  }

  public Optional<String> get(String key) {
    List<List<String>> rows =
        table.query(
            "SELECT value, revision FROM "
                + table.quoted()
                + " WHERE key = {key:String} ORDER BY revision DESC LIMIT 1",
            Map.of("key", key));
    rows.forEach(row -> revision.accumulateAndGet(Long.parseLong(row.get(1)), Math::max));
    return rows.stream().map(row -> row.get(0)).filter(value -> !value.isEmpty()).findFirst();
  }

  /** The key must have been read first. An empty value deletes it. */
  public void put(String key, String value) {
    table.insert(Map.of("key", key, "value", value, "revision", revision.incrementAndGet()));
  }

  long countRun(String connector) {
    String key = key(connector, Map.of("walhouse", "runs"));
    long run = Long.parseLong(get(key).orElse("0")) + 1;
    put(key, String.valueOf(run));
    return run;
  }
}
