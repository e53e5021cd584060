package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.adopted;
import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.into;
import static io.walhouse.sink.TestShapes.keyed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Waits;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One table's trouble holds that table, and what waited is written once the cause is gone. */
class HoldsTest {
  private static final Verbatim NAN = new Verbatim("NaN");
  private static final Column ID = column(1, "id", ValueKind.INT32);
  private static final Column PRICE = column(2, "price", DataType.decimal(5, 0));
  private static final Shape T = adopted(shape("t", ID, PRICE), 100, true);
  private static final Shape OTHER = adopted(shape("other", ID), 100, true);
  private static final Shape LOG =
      T.with(new Route(null, "log", null, false, true, false, List.of(), null));

  @AutoClose private final SinkTaskDriver.Standalone host = new SinkTaskDriver.Standalone();

  @BeforeEach
  void holdTables() {
    host.settings.remove(TableErrors.KEY);
    host.send(host.begin(OTHER));
  }

  private static BigDecimal price(int amount) {
    return BigDecimal.valueOf(amount);
  }

  private void start(Shape shape) {
    host.send(host.begin(shape), host.insert(shape, 1, price(1)), host.control(shape, Op.END));
  }

  private List<TableHold> holds() {
    host.offer(List.of());
    return host.task().status().holds();
  }

  private void awaitResumed() {
    Waits.await("no hold").until(() -> holds().isEmpty());
    assertThat(stored()).isEmpty();
  }

  private List<TableHold> stored() {
    try (ClickHouseClient client = new ClickHouseClient(new SinkConfig(host.settings))) {
      return SinkHolds.read(client, "clickhouse");
    }
  }

  @Test
  void aCorrectedRowResumesItsTableAlsoAfterACrash() {
    start(T);
    host.send(
        host.insert(T, 2, NAN),
        host.insert(T, 3, price(3)),
        host.delete(T, 1),
        host.insert(OTHER, 7));
    assertThat(host.rows("other_current")).containsExactly("7");
    assertThat(host.rows("t_current")).containsExactly("1 1");
    assertThat(holds())
        .singleElement()
        .satisfies(
            hold -> {
              assertThat(hold.what()).contains("column price of public.t");
              assertThat(hold.fix()).contains("correct the row");
              assertThat(hold.row()).isEqualTo("id=2");
              assertThat(hold.waitingChanges()).isEqualTo(3);
            });

    host.crash();
    assertThat(stored()).extracting(TableHold::row).containsExactly("id=2");
    host.send(host.insert(T, 4, price(4)));
    assertThat(host.rows("t_current")).containsExactly("1 1");
    host.send(host.update(T, 2, price(2)));
    awaitResumed();
    host.send(host.insert(T, 5, price(5)));
    assertThat(host.rows("t_current")).containsExactly("2 2", "3 3", "4 4", "5 5");
    assertThat(host.requests).isEmpty();
    Waits.await("the backlog to be dropped")
        .until(() -> host.db.query("SHOW TABLES LIKE '%backlog%'").isEmpty());
  }

  @Test
  void aLogKeepsTheValueThatWasCorrectedAndTakesItUnderANewType() {
    start(LOG);
    host.send(host.insert(LOG, 2, NAN), host.update(LOG, 2, price(2)));
    assertThat(holds())
        .singleElement()
        .extracting(TableHold::fix)
        .asString()
        .doesNotContain("correct the row");

    Shape retyped =
        adopted(LOG.with(List.of(ID, PRICE.withOverride("String"))), host.lsn += 10, true);
    host.send(host.begin(retyped), host.update(retyped, 2, price(3)));
    awaitResumed();
    assertThat(host.rows("(SELECT id, _op, price FROM log)"))
        .containsExactly("1 c 1", "2 c NaN", "2 u 2", "2 u 3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rowsThatTheServerRefusesAreReadAgainAndLoggedOnce(boolean byConstraint) {
    start(LOG);
    host.db.execute(
        "CREATE TABLE counted (id Int32) ENGINE = MergeTree ORDER BY id",
        "CREATE MATERIALIZED VIEW counter TO counted AS SELECT id FROM other",
        byConstraint
            ? "ALTER TABLE log ADD CONSTRAINT small CHECK price < 10"
            : "CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT throwIf(price > 9) AS x FROM log");
    host.send(host.insert(LOG, 2, price(2)), host.insert(LOG, 3, price(30)), host.insert(OTHER, 7));
    host.send(host.update(LOG, 3, price(3)));

    assertThat(host.rows("counted")).as("the other table's rows").containsExactly("7");

    // A view refuses only once the log has the rows, so that hold ends by itself.
    if (byConstraint) {
      assertThat(holds()).singleElement().extracting(TableHold::waitingChanges).isEqualTo(3L);
      host.db.execute("ALTER TABLE log DROP CONSTRAINT small");
    }
    awaitResumed();
    assertThat(host.rows("(SELECT id, price FROM log)"))
        .containsExactly("1 1", "2 2", "3 3", "3 30");
  }

  @Test
  void aProjectionThatForbidsDeletesHoldsATruncate() {
    start(T);
    host.db.execute(
        "ALTER TABLE t MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild'",
        "ALTER TABLE t ADD PROJECTION by_price (SELECT * ORDER BY price)");
    host.send(host.control(T, Op.TRUNCATE), host.insert(T, 2, price(2)), host.insert(OTHER, 7));
    assertThat(holds())
        .singleElement()
        .extracting(TableHold::what)
        .asString()
        .contains("projection");
    assertThat(host.rows("other_current")).containsExactly("7");

    host.db.execute("ALTER TABLE t DROP PROJECTION by_price");
    awaitResumed();
    assertThat(host.rows("t_current")).containsExactly("2 2");
  }

  @Test
  void aMissingGrantHoldsOnlyItsTable() {
    String users =
        """
        <narrow><password>pw</password><grants>
          <query>GRANT ALL ON *.*</query><query>REVOKE INSERT ON analytics.log</query>
        </grants></narrow>""";
    try (ClickHouseServer server = ClickHouseServer.start("", users)) {
      server.database("system").execute("CREATE DATABASE analytics");
      try (SinkTaskDriver narrow = new SinkTaskDriver(server.database("analytics"))) {
        narrow.settings.remove(TableErrors.KEY);
        narrow.settings.put(
            SinkConfig.URL, "http://narrow:pw@127.0.0.1:%d/analytics".formatted(server.port()));
        narrow.send(narrow.begin(LOG), narrow.begin(OTHER));
        narrow.send(narrow.insert(LOG, 1, price(1)), narrow.insert(OTHER, 7));
        assertThat(narrow.task().status().holds())
            .singleElement()
            .satisfies(hold -> assertThat(hold.what() + hold.fix()).contains("INSERT", "Grant"));
        assertThat(narrow.rows("other_current")).containsExactly("7");

        // This server cannot run GRANT, so a user who has the privilege takes over.
        narrow.crash();
        narrow.settings.put(SinkConfig.URL, narrow.db.url());
        Waits.await("the row")
            .until(
                () ->
                    narrow.offer(List.of())
                        && narrow.rows("(SELECT id FROM log)").equals(List.of("1")));
      }
    }
  }

  @Test
  void aDroppedViewComesBackWhileItsTableIsIdle() {
    start(T);
    host.db.execute("DROP VIEW t_current");
    Waits.await("the view").until(() -> host.db.number("EXISTS t_current") == 1);
    assertThat(host.rows("t_current")).containsExactly("1 1");
    assertThat(host.requests).isEmpty();
  }

  @Test
  void aCorrectedRowGetsPastAConstraintAndLeavesNoStaleRowUnderAnotherSortingKey() {
    Shape full = adopted(keyed(T, RowIdentity.KEY_AND_OLD_ROW, "id"), 100, true);
    host.db.execute(
        "CREATE TABLE t (id Int32, price Int32, v UInt128, gone UInt8, CONSTRAINT small CHECK price < 10 OR gone) ENGINE = ReplacingMergeTree(v, gone) ORDER BY (price, id)");
    start(full);
    host.send(host.change(full, Op.UPDATE, row(1, price(1)), row(1, price(50))));
    assertThat(holds()).hasSize(1);
    host.send(host.change(full, Op.UPDATE, row(1, price(50)), row(1, price(5))));
    awaitResumed();
    assertThat(host.rows("t_current")).containsExactly("1 5");
  }

  @Test
  void aTableWithoutAKeyAsksForABackfillOnceItsBadRowIsGone() {
    Shape heap = adopted(keyed(T, RowIdentity.WHOLE_ROW), 100, true);
    start(heap);
    host.send(
        host.insert(heap, 2, NAN), host.change(heap, Op.UPDATE, row(2, NAN), row(2, price(2))));
    Waits.await("a request").until(() -> holds().size() == 1 && !host.requests.isEmpty());
    assertThat(host.requests).containsExactly(T.origin().table());

    Change begin = host.begin(heap);
    host.send(
        begin,
        host.change(heap, Op.READ, null, row(1, price(1))),
        host.change(heap, Op.READ, null, row(2, price(2))),
        Change.control(heap, Op.SWEEP, begin.commit(), 0));
    awaitResumed();
    assertThat(host.rows("t_current")).containsExactly("1 1", "2 2");
  }

  @Test
  void rowsWaitForAMapperThatFitsTheirTableAgain() {
    start(LOG);
    Shape narrow = adopted(LOG.with(List.of(ID)), host.lsn += 10, false);
    Shape unmapped =
        narrow.with(LOG.route().with(new Route.Problem("No column price.", "Edit the mapper.")));
    host.send(host.insert(unmapped, 2));
    assertThat(holds()).extracting(TableHold::what).containsExactly("No column price.");
    host.send(host.control(adopted(narrow, host.lsn += 10, false), Op.SHAPE));
    awaitResumed();
    assertThat(host.rows("(SELECT id FROM log)")).containsExactly("1", "2");
  }

  @Test
  void aHoldEndsWhenItsTableGoesElsewhereOrItsBacklogIsDropped() {
    start(T);
    start(LOG);
    host.send(host.insert(T, 2, NAN), host.insert(LOG, 2, NAN));
    host.send(host.begin(T.with(into("elsewhere", null))));
    Waits.await("only the log to be held")
        .until(() -> holds().size() == 1 && holds().get(0).fix().contains("DROP TABLE"));
    host.db.execute(holds().get(0).fix().replaceFirst(".*(DROP TABLE \\S+)\\.$", "$1"));
    awaitResumed();
    assertThat(host.requests).as("a backfill for what was given up").contains(T.origin().table());
  }

  @Test
  void aRenamedTablesChangesWaitBehindThoseInItsOldTopic() {
    start(LOG);
    host.send(host.insert(LOG, 2, NAN));
    TableOrigin old = LOG.origin();
    Shape renamed =
        adopted(
            new Shape(
                new TableOrigin(
                    old.server(),
                    old.database(),
                    new TableName("public", "u"),
                    old.id(),
                    old.table(),
                    null),
                LOG.columns(),
                LOG.key(),
                LOG.identity(),
                LOG.route()),
            host.lsn += 10,
            false);
    try (SinkTaskDriver second = new SinkTaskDriver(host.db, new TopicPartition("renamed", 0))) {
      second.settings.remove(TableErrors.KEY);
      second.lsn = host.lsn;
      second.send(second.update(renamed, 2, price(2)));
      assertThat(second.task().status().holds())
          .singleElement()
          .extracting(TableHold::what)
          .asString()
          .contains("under the name public.t");

      host.db.execute("ALTER TABLE log MODIFY COLUMN price Nullable(String)");
      Waits.await("both holds to end").until(() -> holds().isEmpty() && stored().isEmpty());
      assertThat(host.rows("(SELECT id, price FROM log)")).containsExactly("1 1", "2 2", "2 NaN");
    }
  }

  /** Whatever comes between the bad values and the crashes, the table ends as the source does. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void anyHistoryEndsExact(long seed) {
    Random random = new Random(seed);
    Map<Integer, Object> source = new TreeMap<>(Map.of(1, price(1)));
    start(T);
    host.db.execute("ALTER TABLE t ADD CONSTRAINT small CHECK price < 900");
    for (int round = 0; round < 12; round++) {
      List<Change> changes = new ArrayList<>();
      for (int i = random.nextInt(30); i >= 0; i--) {
        int id = random.nextInt(12);
        Object value = random.nextInt(40) == 0 ? NAN : price(random.nextInt(920));
        if (random.nextInt(60) == 0) {
          source.clear();
          changes.add(host.control(T, Op.TRUNCATE));
        } else if (random.nextInt(5) == 0 && source.remove(id) != null) {
          changes.add(host.delete(T, id));
        } else {
          changes.add(
              source.put(id, value) == null
                  ? host.insert(T, id, value)
                  : host.update(T, id, value));
        }
      }
      int first = host.log.size();
      host.send(changes.toArray(Change[]::new));
      if (random.nextInt(4) == 0) {
        host.replay(first);
      }
    }
    source.replaceAll(
        (id, value) ->
            value instanceof BigDecimal number && number.intValue() < 900 ? value : price(-id));
    source.forEach(
        (id, value) -> {
          if (value instanceof BigDecimal number && number.intValue() == -id) {
            host.send(host.update(T, id, value));
          }
        });
    awaitResumed();
    assertThat(host.rows("t_current"))
        .containsExactlyInAnyOrderElementsOf(
            source.entrySet().stream().map(row -> row.getKey() + " " + row.getValue()).toList());
  }
}
