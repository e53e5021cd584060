package io.walhouse.sink.history;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.state.VersionKind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adds to a history table what a finished backfill shows to be different. Each statement can be run
 * again, and then adds nothing.
 */
public final class StagingMerge {
  /** The keys that one statement holds in memory. */
  private static final long ROWS_AT_ONCE = 10_000_000;

  /**
   * Rows without a key are numbered from here within the backfill's position, above any real
   * change.
   */
  private static final long FIRST_ORDINAL = 1L << 39;

  private final ClickHouseClient server;
  private final TableSource tableSource;
  private final MetadataColumns metadata;
  private final String table;
  private final String version;
  private final List<ColumnBinding> columns;
  private final List<String> key;

  public StagingMerge(ClickHouseClient server, TableSource tableSource) {
    this.server = server;
    this.tableSource = tableSource;
    metadata = tableSource.metadata();
    table = tableSource.table().name().quoted();
    version = quote(requireNonNull(metadata.sequence()).name());
    columns = tableSource.state().filling(tableSource.table());
    key = tableSource.state().keyColumns();
  }

  /**
   * Adds the staged rows from {@code from} on that the table lacks. It had no row of the backfill
   * below {@code marker}.
   */
  public void addRows(ClickHouseTableName stage, RowVersion from, RowVersion marker) {
    String staged = stage.quoted() + " FINAL WHERE _version >= " + ClickHouseSql.version(from);
    if (!key.isEmpty()) {
      inBuckets(
          count(table + " WHERE 1" + tableSource.scope()), bucket -> addChanged(staged, bucket));
    } else {
      inBuckets(
          count(table + " WHERE 1" + tableSource.scope()) + count(staged),
          bucket -> addMissing(staged, marker, bucket));
    }
  }

  /**
   * Adds the rows of a table with a key. A row is left out if the history had it when it was read,
   * or has received it since.
   */
  private void addChanged(String staged, UnaryOperator<String> bucket) {
    String logKey = ClickHouseSql.hash(quoteAll(key));
    String inBucket = staged + " AND " + bucket.apply(StagingTable.KEY);
    String needless =
        """
        SELECT s._walhouse_key FROM (SELECT %s AS _walhouse_key, _version AS _walhouse_at, %s AS _walhouse_row FROM %s) AS s \
        JOIN (SELECT %s AS _walhouse_key, %s AS _walhouse_at, if(%s, %s, NULL) AS _walhouse_row FROM %s WHERE %s%s) AS l \
        ON s._walhouse_key = l._walhouse_key GROUP BY s._walhouse_key \
        HAVING argMaxIf(ifNull(l._walhouse_row = s._walhouse_row, 0), l._walhouse_at, l._walhouse_at <= s._walhouse_at) \
        OR max(ifNull(l._walhouse_row = s._walhouse_row, 0) AND (l._walhouse_at > s._walhouse_at OR l._walhouse_at = 0))"""
            .formatted(
                StagingTable.KEY,
                rowHash(StagingTable::column, any -> true),
                inBucket,
                logKey,
                version,
                metadata.isLive(),
                rowHash(StagingMerge::stored, any -> true),
                table,
                bucket.apply(logKey),
                tableSource.scope());
    Map<String, String> values = marks(Op.READ, "_version");
    columns.forEach(binding -> values.put(stored(binding), quote(StagingTable.column(binding))));
    insert(values, inBucket + " AND " + StagingTable.KEY + " NOT IN (" + needless + ")");
  }

  /**
   * Adds the rows of a table without a key, by counting equal rows. A history table only gains the
   * rows that it lacks. A table of deltas also replaces rows that differ only in the columns which
   * the backfill fills.
   */
  private void addMissing(String staged, RowVersion marker, UnaryOperator<String> bucket) {
    boolean deltas = metadata.mode() == TableMode.DELTAS;
    Predicate<ColumnBinding> matched = binding -> !deltas || !binding.pending();
    String first =
        ClickHouseSql.version(RowVersion.of(marker.epoch(), marker.lsn(), FIRST_ORDINAL));
    String added =
        "%s BETWEEN %s AND %s"
            .formatted(
                version,
                first,
                ClickHouseSql.version(
                    RowVersion.of(marker.epoch(), marker.lsn(), 2 * FIRST_ORDINAL - 1)));
    // The delete of a row whose key the mapper left out holds no values, and so cancels nothing.
    String both =
        """
        SELECT %s, %s AS _walhouse_row, %s AS _walhouse_match, toInt64(%s) AS _walhouse_old, toInt8(0) AS _walhouse_new FROM %s%s WHERE (%s < %s OR %s)%s \
        UNION ALL SELECT %s, %s, %s, 0, _sign FROM %s"""
            .formatted(
                columns.stream()
                    .map(binding -> quote(stored(binding)) + " AS " + alias(binding))
                    .collect(joining(", ")),
                rowHash(StagingMerge::stored, any -> true),
                rowHash(StagingMerge::stored, matched),
                deltas ? TableDesign.SIGN : "if(" + metadata.isLive() + ", 1, -1)",
                table,
                deltas ? " FINAL" : "",
                version,
                ClickHouseSql.version(marker),
                added,
                tableSource.scope(),
                quoteAll(columns.stream().map(StagingTable::column).toList()),
                rowHash(StagingTable::column, any -> true),
                rowHash(StagingTable::column, matched),
                staged);
    String counted =
        """
        SELECT %s, any(_walhouse_match) AS _walhouse_group, sum(_walhouse_old) AS _walhouse_has, sum(_walhouse_new) AS _walhouse_copied \
        FROM (%s) WHERE %s GROUP BY _walhouse_row"""
            .formatted(
                columns.stream()
                    .map(
                        binding ->
                            "argMax(tuple(%s), _walhouse_new).1 AS %s"
                                .formatted(alias(binding), quote(StagingTable.column(binding))))
                    .collect(joining(", ")),
                both,
                bucket.apply("_walhouse_match"));
    // Of the rows that match, those that Postgres has deleted stay as they were.
    String change =
        columns.stream().allMatch(matched)
            ? "if(_walhouse_copied > 0, greatest(_walhouse_copied - greatest(_walhouse_has, %s), 0), 0)"
                .formatted(deltas ? "_walhouse_has" : "0")
            : """
          _walhouse_copied - _walhouse_has + if(row_number() OVER (PARTITION BY _walhouse_group ORDER BY _walhouse_copied - _walhouse_has) = 1, \
          greatest(sum(_walhouse_has - _walhouse_copied) OVER (PARTITION BY _walhouse_group), 0), 0)""";
    String next =
        server
            .query(
                "SELECT greatest(max(%s), %s) FROM %s WHERE %s%s"
                    .formatted(version, first, table, added, tableSource.scope()))
            .get(0)
            .get(0);
    Map<String, String> values =
        marks(Op.READ, ClickHouseSql.version(RowVersion.parse(next)) + " + row_number() OVER ()");
    columns.forEach(binding -> values.put(stored(binding), quote(StagingTable.column(binding))));
    if (deltas) {
      values.put(TableDesign.SIGN, "sign(_walhouse_change)");
    }
    insert(
        values,
        "(SELECT *, %s AS _walhouse_change FROM (%s)) ARRAY JOIN range(abs(_walhouse_change)) AS _walhouse_copy"
            .formatted(change, counted));
  }

  /**
   * Records a delete for each key whose last change is a row from before a truncate or a backfill.
   *
   * @param stage has the keys that still exist; null if there are none
   */
  public void addDeletes(RowVersion at, @Nullable ClickHouseTableName stage) {
    boolean marksDeletes = metadata.op() != null || metadata.deleted() != null;
    String older =
        table
            + " WHERE "
            + version
            + " > 0 AND "
            + version
            + " < "
            + ClickHouseSql.version(at)
            + tableSource.scope();
    if (key.isEmpty()
        || !marksDeletes
        || metadata.versionKind() != VersionKind.FULL
        || tableSource.state().route().keepDeleted()
        || !server.exists("SELECT 1 FROM " + older)) {
      return;
    }
    List<String> kept =
        Stream.concat(key.stream(), tableSource.constants().stream()).distinct().toList();
    Map<String, String> values = marks(Op.DELETE, ClickHouseSql.version(at));
    kept.forEach(column -> values.put(column, quote(column)));
    String logKey = ClickHouseSql.hash(quoteAll(key));
    inBuckets(
        count(older) + (stage == null ? 0 : count(stage.quoted())),
        bucket ->
            insert(
                values,
                "%s WHERE %s > 0 AND %s%s%s GROUP BY %s HAVING max(%s) < %s AND argMax(%s, %s)"
                    .formatted(
                        table,
                        version,
                        bucket.apply(logKey),
                        tableSource.scope(),
                        stage == null
                            ? ""
                            : " AND %s NOT IN (SELECT %s FROM %s WHERE %s)"
                                .formatted(
                                    logKey,
                                    StagingTable.KEY,
                                    stage.quoted(),
                                    bucket.apply(StagingTable.KEY)),
                        quoteAll(kept),
                        version,
                        ClickHouseSql.version(at),
                        metadata.isLive(),
                        version)));
  }

  private Map<String, String> marks(Op op, String versionValue) {
    Map<String, String> marks = new LinkedHashMap<>();
    marks.put(requireNonNull(metadata.sequence()).name(), versionValue);
    if (metadata.op() != null) {
      marks.put(metadata.op().name(), literal(op.code()));
    }
    if (metadata.deleted() != null) {
      marks.put(metadata.deleted().name(), op == Op.DELETE ? "1" : "0");
    }
    if (metadata.source() != null) {
      marks.put(metadata.source().name(), literal(tableSource.source()));
    }
    return marks;
  }

  private String rowHash(Function<ColumnBinding, String> names, Predicate<ColumnBinding> included) {
    return ClickHouseSql.hash(
        quoteAll(
            columns.stream()
                .filter(included)
                .filter(binding -> !binding.ofOperation())
                .map(names)
                .toList()));
  }

  private static String stored(ColumnBinding binding) {
    return requireNonNull(binding.column());
  }

  private static String alias(ColumnBinding binding) {
    return quote("_walhouse_" + StagingTable.column(binding));
  }

  private void insert(Map<String, String> values, String from) {
    server.execute(
        "INSERT INTO %s (%s) SELECT %s FROM %s"
            .formatted(table, quoteAll(values.keySet()), String.join(", ", values.values()), from));
  }

  private long count(String rows) {
    return Long.parseLong(server.query("SELECT count() FROM " + rows).get(0).get(0));
  }

  /**
   * Runs the work once for each bucket of keys, to bound its memory. The work gets a function that
   * turns a hash expression into the bucket's condition.
   */
  private static void inBuckets(long rows, Consumer<UnaryOperator<String>> run) {
    long buckets = rows / ROWS_AT_ONCE + 1;
    LongStream.range(0, buckets)
        .forEach(
            bucket ->
                run.accept(hash -> "cityHash64(%s) %% %d = %d".formatted(hash, buckets, bucket)));
  }
}
