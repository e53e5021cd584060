package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.keyed;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExistingTablesTest {
  private static final Shape T =
      shape("t", column(1, "id", ValueKind.INT32), column(2, "name", ValueKind.TEXT));

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();

  /** All in one transaction, where only the order of the inserts tells the changes apart. */
  private void sendTogether(Change... changes) {
    CommitPosition commit = changes[0].commit();
    host.send(
        IntStream.range(0, changes.length)
            .mapToObj(
                i ->
                    new Change(
                        changes[i].shape(),
                        changes[i].op(),
                        commit,
                        i + 1,
                        changes[i].before(),
                        changes[i].after()))
            .toArray(Change[]::new));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id",
        "v Int64, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY id",
        "v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY id",
        "v DateTime DEFAULT now()) ENGINE = ReplacingMergeTree(v) ORDER BY id",
        "h UInt64 MATERIALIZED id * 2, l ALIAS length(name)) ENGINE = ReplacingMergeTree ORDER BY (h, id)"
      })
  void theLastChangeWinsAndDeletedRowsLeaveFinal(String rest) {
    host.db.execute("CREATE TABLE t (id UInt64, name LowCardinality(String), " + rest);
    host.send(host.begin(T), host.insert(T, 4, "earlier"));
    sendTogether(
        host.insert(T, 9, "truncated"),
        host.control(T, Op.TRUNCATE),
        host.insert(T, 1, "a"),
        host.update(T, 1, "b"),
        host.insert(T, 2, "a"),
        host.delete(T, 2),
        host.insert(T, 3, "a"),
        host.delete(T, 3),
        host.insert(T, 3, "again"),
        host.insert(T, 5, "a"));
    host.send(host.delete(T, 5));

    assertThat(host.rows("(SELECT id, name FROM t FINAL)")).containsExactly("1 b", "3 again");
    assertThat(host.rows("t_current")).containsExactly("1 b", "3 again");
  }

  @Test
  void rowsOfAnotherToolLoseToOursAndSurviveASweep() {
    host.db.execute(
        "CREATE TABLE t (id UInt64, name String, _peerdb_is_deleted Int8, ver UInt64) ENGINE = ReplacingMergeTree(ver) ORDER BY id",
        "SYSTEM STOP MERGES t",
        "INSERT INTO t SELECT number, 'theirs', number = 0, toUnixTimestamp64Nano(now64(9)) FROM numbers(5)");
    host.send(host.begin(T), host.update(T, 1, "ours"));
    assertThat(host.rows("t_current"))
        .containsExactly("1 ours", "2 theirs", "3 theirs", "4 theirs");

    host.db.execute("SYSTEM START MERGES t");
    host.send(host.delete(T, 2), host.control(T, Op.SWEEP), host.update(T, 3, "ours"));
    assertThat(host.rows("t_current")).containsExactly("3 ours", "4 theirs");
  }

  @Test
  void aRowLeavesItsOldPartition() {
    host.db.execute(
        "CREATE TABLE t (id Int32, name String, v UInt64, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) PARTITION BY name ORDER BY id");
    host.refuses(host.begin(T)).hasMessageContaining("REPLICA IDENTITY FULL");
    host.crash();

    Shape full = keyed(T, RowIdentity.KEY_AND_OLD_ROW, "id");
    host.send(host.begin(full), host.insert(full, 1, "z"));
    sendTogether(
        host.change(full, Op.UPDATE, row(1, "z"), row(1, "m")),
        host.change(full, Op.UPDATE, row(1, "m"), row(1, "a")));
    assertThat(host.rows("t_current")).containsExactly("1 a");
  }

  @Test
  void deletesByANullableKeyUnderAVersionThatTheSourceFills() {
    host.db.execute(
        "CREATE TABLE t (id Int32, name LowCardinality(Nullable(String)), at DateTime64(6)) ENGINE = ReplacingMergeTree(at) ORDER BY (name, id, toDate(at)) SETTINGS allow_nullable_key = 1");
    Shape full =
        keyed(
            shape(
                "t",
                column(1, "id", ValueKind.INT32),
                nullable(2, "name", ValueKind.TEXT),
                column(3, "at", ValueKind.TIMESTAMP)),
            RowIdentity.KEY_AND_OLD_ROW,
            "id");
    host.send(host.begin(full), host.insert(full, 1, null, 5L), host.insert(full, 2, null, 5L));
    host.send(
        host.delete(full, 1, null, 5L),
        host.change(full, Op.UPDATE, row(2, null, 5L), row(2, "b", 6L)));
    assertThat(host.rows("(SELECT id, name FROM t FINAL)")).containsExactly("2 b");
  }

  @Test
  void deletesManyRowsByACompositeKey() {
    host.db.execute(
        "CREATE TABLE t (id Int32, name String, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY (name, id)");
    Shape pair = keyed(T, RowIdentity.KEY, "id", "name");
    host.send(host.begin(pair));
    host.send(
        IntStream.range(0, 20_000)
            .mapToObj(id -> host.insert(pair, id, "n" + id))
            .toArray(Change[]::new));
    host.send(
        IntStream.range(1, 20_000)
            .mapToObj(id -> host.delete(pair, id, "n" + id))
            .toArray(Change[]::new));
    assertThat(host.rows("t_current")).containsExactly("0 n0");
  }

  @Test
  void aPlainMergeTreeIsALog() {
    host.db.execute(
        "CREATE TABLE t (id Int32, name String, op String, at UInt8 DEFAULT 7) ENGINE = MergeTree ORDER BY name");
    host.send(
        host.begin(T),
        host.insert(T, 1, "a"),
        host.update(T, 1, "b"),
        host.delete(T, 1),
        host.control(T, Op.TRUNCATE));
    assertThat(host.rows("t")).containsExactly("1  d 7", "1 a c 7", "1 b u 7");
  }

  @Test
  void followsTheSourceWithoutDroppingOrRetyping() {
    host.db.execute(
        "CREATE TABLE t (id Int64, a String, b String) ENGINE = ReplacingMergeTree ORDER BY id");
    Column id = column(1, "id", ValueKind.INT32);
    Shape first =
        shape(
            "t",
            id,
            column(2, "a", ValueKind.TEXT),
            column(3, "b", ValueKind.TEXT),
            column(4, "secret", ValueKind.TEXT));
    host.send(host.begin(first), host.insert(first, 1, "a", "b", "s"));
    assertThat(host.warnings()).singleElement().asString().contains("left out", "secret");
    host.crash();

    Shape second =
        shape(
            "t",
            id,
            column(2, "renamed", ValueKind.INT32),
            column(4, "secret", ValueKind.TEXT),
            nullable(5, "b", ValueKind.TEXT));
    host.send(host.insert(second, 2, 5, "s", "new"));

    assertThat(host.columns("t"))
        .containsExactly("id Int64", "renamed String", "_retired_b String", "b Nullable(String)");
    assertThat(host.rows("t_current")).containsExactly("1 a null", "2 5 new");
    assertThat(host.warnings()).isEmpty();
  }

  @Test
  void keepsFeedingAMaterializedView() {
    host.db.execute(
        "CREATE TABLE t (id Int32, name String) ENGINE = MergeTree ORDER BY id",
        "CREATE MATERIALIZED VIEW names ENGINE = MergeTree ORDER BY name AS SELECT name FROM t");
    Shape renamed =
        shape("t", column(1, "id", ValueKind.INT32), column(2, "title", ValueKind.TEXT));
    host.send(host.begin(T), host.insert(T, 1, "a"), host.insert(renamed, 2, "b"));
    assertThat(host.rows("names")).containsExactly("a", "b");
    assertThat(host.columns("t_current")).containsExactly("id Int32", "title String");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "(x Int32) ENGINE = MergeTree ORDER BY x | No column",
        "(id Date, name String) ENGINE = MergeTree ORDER BY id | Column id of public.t cannot be written",
        "(id Int32, name String) ENGINE = ReplacingMergeTree ORDER BY tuple() | does not tell the rows",
        "(id Int32, name String, v UInt8) ENGINE = ReplacingMergeTree(v) ORDER BY id | version column v",
        "(id Int32, name String, s Int8) ENGINE = CollapsingMergeTree(s) ORDER BY id | CollapsingMergeTree",
        "(id Int32, name String, CONSTRAINT c CHECK id > 1) ENGINE = MergeTree ORDER BY id | error 469"
      })
  void refusesATableThatCannotTakeTheRows(String definition, String message) {
    host.db.execute("CREATE TABLE t " + definition);
    host.refuses(host.begin(T), host.insert(T, 1, "a")).hasMessageContaining(message);
    assertThat(host.confirmed()).isLessThan(2);
  }

  @Test
  void takesFlatSchemalessRecords() {
    host.db.execute(
        "CREATE TABLE report (id String, username String, op String, _ingested_at DateTime DEFAULT now()) ENGINE = ReplacingMergeTree(_ingested_at) ORDER BY id");
    List<Map<String, Object>> values =
        List.of(
            Map.of("id", "1", "username", "alice", "__op", "r"),
            Map.of("id", "2", "username", "bob", "__op", "r"),
            Map.of("id", "1", "username", "carol", "extra", 1, "__op", "u"),
            Map.of("id", "2", "username", "", "__op", "d"));
    List<SinkRecord> records =
        values.stream()
            .map(
                value ->
                    new SinkRecord(
                        "pgserver.public.report",
                        0,
                        null,
                        Map.of("id", value.get("id")),
                        null,
                        value,
                        host.nextOffset++))
            .toList();
    Waits.await("the task to take records").until(() -> host.offer(records));
    host.task().flush(Map.of());

    assertThat(host.rows("(SELECT id, username, op FROM report FINAL)"))
        .containsExactly("1 carol u");
  }
}
