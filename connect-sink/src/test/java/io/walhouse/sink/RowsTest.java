package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.into;
import static io.walhouse.sink.TestShapes.keyed;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.routed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RowsTest {
  private static final Shape USERS =
      shape("users", column(1, "id", ValueKind.INT32), column(2, "name", ValueKind.TEXT));

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();

  @Test
  void keepsTheLatestRowOfEachKey() {
    host.send(
        host.begin(USERS),
        host.insert(USERS, 1, "a"),
        host.insert(USERS, 2, "b"),
        host.update(USERS, 1, "c"),
        host.delete(USERS, 2),
        host.insert(USERS, 3, "d"));

    assertThat(host.rows("users_current")).containsExactly("1 c", "3 d");
    assertThat(host.columns("users"))
        .containsExactly("id Int32", "name String", "_version UInt128", "_deleted UInt8");
    assertThat(host.db.value("SELECT max(_version) FROM users"))
        .isEqualTo(RowVersion.of(1, host.lsn, 1).toString());
    assertThat(host.task().status().destinations().get(0).rows())
        .containsEntry("INSERT", 3L)
        .containsEntry("DELETE", 1L);
  }

  @Test
  void createsTheDatabaseAndAnEmptyTable() {
    host.db.close();
    host.send(host.begin(USERS));
    assertThat(host.rows("users_current")).isEmpty();
  }

  @Test
  void anOlderCopyLosesToANewerChange() {
    Change begin = host.begin(USERS);
    Change copied = host.change(USERS, Op.READ, null, row(1, "old"));
    host.send(begin, host.update(USERS, 1, "new"));
    host.send(copied);
    assertThat(host.rows("users_current")).containsExactly("1 new");
  }

  @Test
  void truncateAndSweepRemoveOnlyEarlierRowsAndSurviveAReplay() {
    host.send(
        host.begin(USERS),
        host.insert(USERS, 1, "a"),
        host.control(USERS, Op.TRUNCATE),
        host.insert(USERS, 2, "b"));
    assertThat(host.rows("users_current")).containsExactly("2 b");

    Change sweep = host.control(USERS, Op.SWEEP);
    host.send(host.change(USERS, Op.READ, null, row(3, "c")), sweep);
    assertThat(host.rows("users_current")).containsExactly("3 c");

    host.replay(0);
    assertThat(host.rows("users_current")).containsExactly("3 c");
  }

  @Test
  void aLargeCopyDefersMergesUntilItsSweepEvenAcrossARestart() {
    host.send(host.begin(USERS), host.insert(USERS, 1, "small"));
    String usual = usersEngine();
    Change sweep = host.control(USERS, Op.SWEEP);
    host.send(largeRead(2));
    assertThat(usersEngine()).startsWith(usual + ", merge_selector_base = ");

    host.crash();
    host.send(sweep, largeRead(3));
    assertThat(usersEngine()).isEqualTo(usual);
    assertThat(host.rows("(SELECT id FROM users_current)")).containsExactly("2", "3");
  }

  @Test
  void aCopyLeavesTheUsersOwnMergeSetting() {
    host.send(host.begin(USERS));
    host.db.execute("ALTER TABLE users MODIFY SETTING merge_selector_base = 3");
    String own = usersEngine();
    Change sweep = host.control(USERS, Op.SWEEP);

    host.send(largeRead(1), sweep);

    assertThat(usersEngine()).isEqualTo(own);
  }

  private Change largeRead(int id) {
    return host.change(USERS, Op.READ, null, row(id, "x".repeat(5 << 20)));
  }

  private String usersEngine() {
    return host.rows(
            "(SELECT engine_full FROM system.tables WHERE database = currentDatabase() AND name = 'users')")
        .get(0);
  }

  @Test
  void aSweepWithNothingBelowItStartsNoMutation() {
    Change begin = host.begin(USERS);
    Change sweep = host.control(USERS, Op.SWEEP);
    host.send(begin, host.insert(USERS, 1, "a"), sweep);
    assertThat(
            host.db.number(
                "SELECT count() FROM system.mutations WHERE database = currentDatabase()"))
        .isZero();
  }

  @Test
  void namesStayNames() {
    DataType numbers = DataType.of(ValueKind.INT32).toArray();
    Shape odd =
        shape(
            "we`ird 'tä\\ble'.{x:String}?%s",
            column(1, "i`d", ValueKind.INT32),
            column(2, "_version", ValueKind.TEXT),
            column(3, "_version_", ValueKind.INT32),
            column(4, "_deleted", ValueKind.INT32),
            column(5, "a.b", numbers),
            column(6, "a.c", numbers),
            column(7, "_walhouse", ValueKind.TEXT),
            column(8, "名 \"前\"", ValueKind.TEXT));
    String view = quote(odd.origin().table().name() + "_current");

    host.send(
        host.begin(odd),
        host.insert(odd, 0, "x", 0, 0, null, null, "x", "x"),
        host.control(odd, Op.TRUNCATE),
        host.insert(odd, 1, "v", 2, 1, List.of(1), List.of(1, 2), "w", "n"));

    assertThat(host.rows(view)).containsExactly("1 v 2 1 [1] [1,2] w n");
    assertThat(host.db.query("DESCRIBE " + view))
        .extracting(column -> column.get(0))
        .isEqualTo(odd.columns().stream().map(Column::name).toList());
  }

  @Test
  void aKeylessTableKeepsItsDuplicatesThroughReplayAndADroppedColumn() {
    Shape both =
        keyed(
            shape("bag", nullable(1, "a", ValueKind.INT32), nullable(2, "b", ValueKind.TEXT)),
            RowIdentity.WHOLE_ROW);
    host.send(
        host.begin(both),
        host.insert(both, 1, null),
        host.insert(both, 1, null),
        host.insert(both, 1, null),
        host.insert(both, 2, "x"),
        host.change(both, Op.UPDATE, row(1, null), row(3, "y")),
        host.change(both, Op.UPDATE, row(2, "x"), row(2, "x")));
    host.replay(2);
    assertThat(host.rows("bag_current")).containsExactly("1 null", "1 null", "2 x", "3 y");

    Shape one = keyed(shape("bag", nullable(1, "a", ValueKind.INT32)), RowIdentity.WHOLE_ROW);
    host.send(host.delete(one, 2));
    assertThat(host.rows("bag_current")).containsExactly("1", "1", "3");
  }

  @Test
  void twoKeylessSourcesShareATable() {
    Function<String, Shape> bag =
        name ->
            routed(
                keyed(shape(name, nullable(1, "a", ValueKind.FLOAT64)), RowIdentity.WHOLE_ROW),
                into("bags", name));
    Shape one = bag.apply("one");
    Shape two = bag.apply("two");
    Verbatim nan = new Verbatim("NaN");
    host.send(
        host.begin(one),
        host.begin(two),
        host.insert(one, nan),
        host.insert(two, nan),
        host.insert(two, nan),
        host.delete(one, nan));
    assertThat(host.rows("bags_current")).containsExactly("nan", "nan");
    try (ClickHouseClient server = new ClickHouseClient(new SinkConfig(host.settings))) {
      assertThat(server.query(SinkDryRun.preview(server, one).layout().liveRows())).isEmpty();
    }
  }

  @Test
  void equalVersionsInOneInsertFallToTheLaterRow() {
    CommitPosition chunk = new CommitPosition(1, 5000, 0, 0);
    host.send(host.begin(USERS));
    host.db.execute("SYSTEM STOP MERGES users");
    host.send(
        IntStream.range(0, 3000)
            .mapToObj(n -> new Change(USERS, Op.READ, chunk, 0, null, row(n % 2, "" + n)))
            .toArray(Change[]::new));
    assertThat(host.rows("users_current")).containsExactly("0 2998", "1 2999");
  }

  @Test
  void anAppendLogKeepsEveryChange() {
    Shape log = routed(USERS, new Route(null, null, null, false, true, false, List.of(), null));
    host.send(
        host.begin(log),
        host.insert(log, 1, "a"),
        host.update(log, 1, "b"),
        host.insert(log, 2, "c"),
        host.delete(log, 2),
        host.control(log, Op.TRUNCATE));

    assertThat(host.rows("(SELECT id, name, _op FROM users)"))
        .containsExactly("1 a c", "1 b u", "1 null d", "2 c c", "2 null d");
    assertThat(host.rows("users_current")).isEmpty();
  }

  @Test
  void keepDeletedIgnoresDeletesAndTruncates() {
    Shape kept = routed(USERS, new Route(null, null, null, false, false, true, List.of(), null));
    host.send(
        host.begin(kept),
        host.insert(kept, 1, "a"),
        host.delete(kept, 1),
        host.control(kept, Op.TRUNCATE));
    assertThat(host.rows("users_current")).containsExactly("1 a");
  }

  @Test
  void sourcesOfASharedTableStayApart() {
    Shape web =
        routed(
            shape("web", column(1, "id", ValueKind.INT32), column(2, "url", ValueKind.TEXT)),
            into("events", "web"));
    Shape app =
        routed(
            shape("app", column(1, "id", ValueKind.INT64), column(2, "os", ValueKind.TEXT)),
            into("events", "app"));
    host.send(
        host.begin(web),
        host.insert(web, 1, "/"),
        host.begin(app),
        host.insert(app, 1L, "ios"),
        host.insert(web, 2, "/a"));
    assertThat(host.rows("events_current")).containsExactly("1 / null", "1 null ios", "2 /a null");

    host.send(host.control(web, Op.TRUNCATE));
    assertThat(host.rows("events_current")).containsExactly("1 null ios");
  }

  @Test
  void aScriptedTruncateReachesTheTablesThatTheScriptWrote() {
    Function<String, Shape> to =
        table ->
            routed(USERS, new Route(null, table, "users#s", true, false, false, List.of(), null));
    host.send(host.insert(to.apply("odd"), 1, "a"), host.insert(to.apply("even"), 2, "b"));
    host.crash();

    host.send(host.control(to.apply(null), Op.TRUNCATE), host.insert(to.apply("odd"), 3, "c"));

    assertThat(host.rows("odd_current")).containsExactly("3 c");
    assertThat(host.rows("even_current")).isEmpty();
  }

  @Test
  void aRowMovesWithTheColumnsThatPlaceIt() {
    Route sorted = new Route(null, null, null, false, false, false, List.of("name"), "name");
    host.refuses(host.begin(routed(USERS, sorted)))
        .hasMessageContaining("ALTER TABLE \"public\".\"users\" REPLICA IDENTITY FULL");
    host.crash();

    Shape full = keyed(routed(USERS, sorted), RowIdentity.KEY_AND_OLD_ROW, "id");
    host.send(
        host.begin(full),
        host.insert(full, 1, "a"),
        host.insert(full, 2, "a"),
        host.change(full, Op.UPDATE, row(1, "a"), row(1, "b")),
        host.delete(full, 2, "a"));
    assertThat(host.rows("users_current")).containsExactly("1 b");
  }

  @Test
  void otherSourcesAreOrderedByOffset() {
    host.send(
        SinkTaskDriver.unordered(host.insert(USERS, 1, "a")),
        SinkTaskDriver.unordered(host.control(USERS, Op.TRUNCATE)),
        SinkTaskDriver.unordered(host.insert(USERS, 2, "b")),
        SinkTaskDriver.unordered(host.update(USERS, 2, "c")));
    assertThat(host.rows("users_current")).containsExactly("2 c");

    host.assignment.add(new TopicPartition(SinkTaskDriver.PARTITION.topic(), 1));
    host.refuses(SinkTaskDriver.unordered(host.control(USERS, Op.TRUNCATE)))
        .hasMessageContaining("one partition");
  }

  @Test
  void refusesTwoSourcesWithOneName() {
    TableOrigin other = new TableOrigin("pg", "shop", new TableName("a", "b"), 7, null, null);
    host.send(host.begin(shape("a_b", column(1, "id", ValueKind.INT32))), host.begin(USERS));
    host.refuses(
            host.begin(
                new Shape(other, USERS.columns(), USERS.key(), RowIdentity.KEY, Route.DEFAULT)))
        .hasMessageContainingAll("public.a_b", "a.b (");
    host.crash();
    host.refuses(host.begin(shape("users_current", column(1, "id", ValueKind.INT32))))
        .hasMessageContaining("users_current is a View");
  }

  @Test
  void refusesToCreateATableWhoseKeyTheMapperDropped() {
    host.refuses(host.begin(keyed(USERS, RowIdentity.NONE))).hasMessageContaining("append");
  }
}
