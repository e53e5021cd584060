package io.walhouse.standalone.engine;

import io.walhouse.contract.Json;
import io.walhouse.sink.client.ClickHouse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Connect's offsets in ClickHouse, so that the position lives and dies with the data it describes.
 * Keys and values are Connect's own JSON. A write only adds a row, so a crash loses no offset.
 */
public final class OffsetTable {
  private final StateTable table;
  private final Map<String, Long> written = new ConcurrentHashMap<>();
  private final AtomicLong revisions = new AtomicLong();
  private volatile boolean lost;

  private record Row(String value, long revision) {}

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
    return Optional.of(latest(key).value()).filter(value -> !value.isEmpty());
  }

  /** An empty value deletes the key. */
  public void put(String key, String value) {
    long stored = latest(key).revision();
    long ours = written.getOrDefault(key, 0L);
    // A replica that has taken over may merely be behind.
    if (stored < ours && table.server().cluster().isEmpty()) {
      lost = true;
    }
    if (lost) {
      throw new ConnectException("ClickHouse has lost an offset that it had confirmed.");
    }
    // An insert that seemed to fail may still land, so its revision is not used again.
    long revision = revisions.updateAndGet(last -> Math.max(last, stored) + 1);
    table.insert(Map.of("key", key, "value", value, "revision", revision));
    written.put(key, revision);
  }

  /** Rows have then probably gone too, and a newer offset would hide that. None is written. */
  boolean wasLost() {
    return lost;
  }

  private Row latest(String key) {
    String sql =
        "SELECT value, revision FROM "
            + table.quoted()
            + " WHERE key = {key:String} ORDER BY revision DESC LIMIT 1 SETTINGS select_sequential_consistency = 1";
    return table.query(sql, Map.of("key", key)).stream()
        .map(row -> new Row(row.get(0), Long.parseLong(row.get(1))))
        .findFirst()
        .orElse(new Row("", 0));
  }

  long countRun(String connector) {
    String key = key(connector, Map.of("walhouse", "runs"));
    long run = Long.parseLong(get(key).orElse("0")) + 1;
    put(key, String.valueOf(run));
    return run;
  }
}
