package io.walhouse.sink.hold;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Json;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.ChangeJson;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.FsyncSettings;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.InsertRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The table {@code _walhouse_backlog_<id>}, in which the changes for one held destination wait, in
 * order.
 */
public final class BacklogTable {
  private static final int PAGE_ENTRIES = 20_000;
  private static final int PAGE_BYTES = 8 << 20;

  private final ClickHouseClient server;
  private final ClickHouseTableName name;
  private final String table;
  private final BoundedCache<String, Shape> shapes = BoundedCache.byEquality();
  private final BoundedCache<Shape, ChangeJson> readers = BoundedCache.byIdentity();

  public BacklogTable(ClickHouseClient server, StoredHold hold) {
    this.server = server;
    name = new ClickHouseTableName(server.database(), "_walhouse_backlog_" + hold.id());
    table = name.quoted();
  }

  public ClickHouseTableName name() {
    return name;
  }

  public void create(ClickHouseTableName destination) {
    server.execute(
        """
        CREATE TABLE IF NOT EXISTS %s%s (number UInt64, version UInt128, op LowCardinality(String), source LowCardinality(String),
          replaces String, shape_id LowCardinality(String), shape String, change String CODEC(ZSTD(1)), size UInt64 DEFAULT length(change))
        ENGINE = %s ORDER BY number SETTINGS %s COMMENT %s
        """
            .formatted(
                table,
                server.placement().onCluster(),
                server.placement().engineForState("MergeTree"),
                FsyncSettings.SETTINGS,
                literal("Changes that wait for " + destination)));
  }

  public boolean exists() {
    return new ClickHouseCatalog(server).entry(name).isPresent();
  }

  public void drop() {
    server.execute(new DdlStatements(server).drop(name));
  }

  public void append(BacklogRows rows) {
    server.insert(InsertRequest.of(table, BacklogRows.COLUMNS, BacklogRows.FORMAT, rows::writeTo));
  }

  /** The number of the last entry, or 0. It counts an insert that a task sent before it died. */
  public long last() {
    server.awaitInserts(table);
    return Long.parseLong(server.query("SELECT max(number) FROM " + table).get(0).get(0));
  }

  public RowVersion highestVersion() {
    return RowVersion.parse(server.query("SELECT max(version) FROM " + table).get(0).get(0));
  }

  /**
   * The next entries after a number, as many as fit in memory. An insert that was sent twice counts
   * once.
   */
  public List<BacklogEntry> page(long after) {
    String last =
        """
        SELECT max(number) FROM (SELECT number, sum(size) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING) - size AS before
          FROM %s WHERE number > %d AND number <= (SELECT min(number) FROM %1$s WHERE number > %2$d) + %d) WHERE before < %d
        """
            .formatted(table, after, PAGE_ENTRIES, PAGE_BYTES);
    return server
        .query(
            "SELECT DISTINCT number, version, shape_id, change FROM %s WHERE number > %d AND number <= (%s) ORDER BY number"
                .formatted(table, after, last))
        .stream()
        .map(
            row ->
                new BacklogEntry(
                    Long.parseLong(row.get(0)),
                    RowVersion.parse(row.get(1)),
                    readers.get(shape(row.get(2)), ChangeJson::new).read(row.get(3))))
        .toList();
  }

  private Shape shape(String id) {
    return shapes.get(
        id,
        any ->
            Json.read(
                server
                    .query(
                        "SELECT shape FROM %s WHERE shape_id = %s AND shape != '' LIMIT 1"
                            .formatted(table, literal(id)))
                    .get(0)
                    .get(0),
                Shape.class));
  }

  /** What the entries after a number say about each source. */
  public BacklogOutlook outlook(long after) {
    Map<String, BacklogOutlook.Source> sources = new HashMap<>();
    String sql =
        """
        SELECT source, max(number), argMaxIf(shape_id, number, op NOT IN ('DROP', 'RENAME')), argMax(op, number) IN ('DROP', 'RENAME'),
          maxIf(number, op = 'TRUNCATE'), argMaxIf(shape_id, number, op = 'BEGIN'), maxIf(number, op = 'SWEEP') AS swept,
          arrayMax(arrayFilter(begin -> begin < swept, groupArrayIf(number, op = 'BEGIN')))
        FROM %s WHERE number > %d GROUP BY source
        """
            .formatted(table, after);
    for (List<String> row : server.query(sql)) {
      sources.put(
          row.get(0),
          new BacklogOutlook.Source(
              Long.parseLong(row.get(1)),
              row.get(2).isEmpty() ? null : shape(row.get(2)),
              row.get(3).equals("1"),
              Long.parseLong(row.get(4)),
              row.get(5).isEmpty() ? null : shape(row.get(5)),
              Long.parseLong(row.get(7))));
    }
    return new BacklogOutlook(sources);
  }

  /** The numbers of the entries in a range whose key has an entry with a higher version. */
  public Set<Long> superseded(long first, long last) {
    String inRange = "number BETWEEN %d AND %d AND replaces != ''".formatted(first, last);
    String sql =
        """
        SELECT number FROM %s WHERE %s AND number NOT IN (SELECT argMax(number, (version, number)) FROM %1$s
          WHERE number >= %d AND replaces IN (SELECT replaces FROM %1$s WHERE %2$s) GROUP BY replaces)
        """
            .formatted(table, inRange, first);
    return server.query(sql).stream().map(row -> Long.valueOf(row.get(0))).collect(toSet());
  }

  /** For a table without a key: whether a later entry removes the row that this one adds. */
  public boolean isRemovedLater(BacklogEntry entry) {
    @Nullable Object[] row = entry.change().after();
    return row != null
        && server.exists(
            "SELECT 1 FROM %s WHERE number > %d AND replaces = %s"
                .formatted(
                    table, entry.number(), literal(RowDigest.of(entry.change().shape(), row))));
  }
}
