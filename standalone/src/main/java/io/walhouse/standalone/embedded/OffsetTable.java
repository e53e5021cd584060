package io.walhouse.standalone.embedded;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Connect's offsets in ClickHouse, so that a restore or a wipe affects the position together with
 * the rows. Keys and values are Connect's own JSON. A write only adds a row, so a crash loses no
 * offset.
 *
 * <p>The table is never synced to disk, since an offset that outlived its rows would hide their
 * loss. For the same reason nothing more is written once ClickHouse may have lost what it had
 * confirmed.
 */
public final class OffsetTable {
  private final InternalTable table;
  private final RestartDetector restarts = new RestartDetector();
  private final Map<String, Long> seen = new ConcurrentHashMap<>();
  private final AtomicLong revisions = new AtomicLong();
  private volatile @Nullable String possibleLoss;
  private volatile @Nullable ConnectException failure;

  private volatile @Nullable ConnectException readFailure;

  private record Row(String value, long revision) {}

  public OffsetTable(ClickHouseClient server) {
    table =
        new InternalTable(
            server,
            "_walhouse_offsets",
            () ->
                "(key String, value String, revision UInt64) ENGINE = "
                    + server.placement().engineForState("ReplacingMergeTree", "revision")
                    + " ORDER BY key"
                    + ClickHouseSql.settings(
                        server.allowedTableSettings(List.of("old_parts_lifetime = 10")))
                    + " COMMENT 'Walhouse offsets, format 1'");
  }

  /** The key under which the engine stores the offset of a connector's source partition. */
  public static String key(String connector, Map<String, String> partition) {
    return Json.write(List.of(connector, partition));
  }

  public Optional<String> get(String key) {
    try {
      String value = latest(key).value();
      readFailure = null;
      return Optional.of(value).filter(stored -> !stored.isEmpty());
    } catch (ServerUnavailableException e) {
      readFailure = e;
      throw e;
    }
  }

  /** An empty value deletes the key. */
  public void put(String key, String value) {
    try {
      long stored = latest(key).revision();
      if (possibleLoss != null) {
        throw new ConnectException(possibleLoss);
      }
      // An insert that seemed to fail may still land, so its revision is not used again.
      long revision = revisions.updateAndGet(last -> Math.max(last, stored) + 1);
      table.insert(Map.of("key", key, "value", value, "revision", revision));
      seen.merge(key, revision, Math::max);
      failure = null;
    } catch (RequestRefusedException | ServerUnavailableException e) {
      failure = e;
      throw e;
    }
  }

  /** Why rows that were confirmed since the stored offset may be gone, or null. */
  @Nullable String possibleLoss() {
    return possibleLoss;
  }

  /** Why the last write, or else the last read, failed, or null. */
  @Nullable ConnectException failure() {
    ConnectException ofWrite = failure;
    return ofWrite != null ? ofWrite : readFailure;
  }

  /** Throws if a write was refused for good. A missing table is created by the next. */
  void requireNoRefusal() {
    if (failure instanceof RequestRefusedException refusal
        && refusal.reason() != RequestRefusedException.Reason.MISSING_TABLE) {
      throw new ActionableException(
          "The offset cannot be stored in "
              + table.quoted()
              + ", so Postgres would keep all its WAL. "
              + refusal.what(),
          refusal.fix(),
          refusal);
    }
  }

  private Row latest(String key) {
    String sql =
        "SELECT argMax(value, revision), max(revision), serverUUID(), uptime() FROM "
            + table.quoted()
            + " WHERE key = {key:String}";
    long known = seen.getOrDefault(key, 0L);
    long asked = System.nanoTime();
    Row latest = new Row("", 0);
    for (List<String> row : table.query(sql, Map.of("key", key))) {
      latest = new Row(row.get(0), Long.parseLong(row.get(1)));
      if (restarts.hasRestarted(row.get(2), Long.parseLong(row.get(3)), asked)) {
        possibleLoss = "ClickHouse has restarted, and may lack its newest rows.";
      }
    }
    if (latest.revision() < known) {
      possibleLoss = "ClickHouse has lost the stored offset: it was wiped or restored.";
    }
    seen.merge(key, latest.revision(), Math::max);
    return latest;
  }

  long nextRunNumber(String connector) {
    String key = key(connector, Map.of("walhouse", "runs"));
    long run = Long.parseLong(get(key).orElse("0")) + 1;
    put(key, String.valueOf(run));
    return run;
  }
}
