package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.into;
import static io.walhouse.sink.TestShapes.keyed;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.routed;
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
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SchemaChangeTest {
  private static final Column ID = column(1, "id", ValueKind.INT32);
  private static final Shape START =
      shape("t", ID, column(2, "a", ValueKind.TEXT), column(3, "b", ValueKind.INT32));

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();

  @BeforeEach
  void fill() {
    host.send(host.begin(START), host.insert(START, 1, "x", 10));
  }

  /** Checks the view, and again after a replay of the older shapes. */
  private void expect(List<String> columns, String... rows) {
    for (int round = 0; round < 2; round++) {
      assertThat(host.columns("t_current")).isEqualTo(columns);
      assertThat(host.rows("t_current")).containsExactly(rows);
      if (round == 0) {
        host.replay(1);
      }
    }
  }

  @Test
  void addsAndDropsColumns() {
    Shape next =
        shape(
            "t",
            ID,
            column(3, "b", ValueKind.INT32),
            nullable(4, "c", ValueKind.TEXT),
            column(5, "d", DataType.of(ValueKind.INT16).toArray()));
    host.send(host.insert(next, 2, 20, "y", List.of((short) 1)));
    expect(
        List.of("id Int32", "b Int32", "c Nullable(String)", "d Array(Nullable(Int16))"),
        "1 10 null []",
        "2 20 y [1]");
  }

  @Test
  void aColumnAddedUnderAnOldNameIsEmpty() {
    Shape next = shape("t", ID, column(3, "b", ValueKind.INT32), nullable(4, "a", ValueKind.TEXT));
    host.send(host.control(next, Op.SHAPE));
    expect(List.of("id Int32", "b Int32", "a Nullable(String)"), "1 10 null");
  }

  @Test
  void valuesFollowSwappedNamesAndARenamedKey() {
    Shape next =
        shape(
            "t",
            column(1, "key", ValueKind.INT32),
            column(2, "b", ValueKind.TEXT),
            column(3, "a", ValueKind.INT32));
    host.send(host.insert(next, 2, "y", 20));
    expect(List.of("key Int32", "b String", "a Int32"), "1 x 10", "2 y 20");
    assertThat(host.columns("t")).startsWith("id Int32", "b String", "a Int32");
  }

  @Test
  void widensInPlaceAndNeverNarrows() {
    Shape money =
        shape(
            "t",
            ID,
            nullable(2, "a", ValueKind.TEXT),
            column(3, "b", ValueKind.INT64),
            new Column("m", DataType.decimal(4, 1), true, 4, null));
    Shape more =
        shape(
            "t",
            ID,
            nullable(2, "a", ValueKind.TEXT),
            column(3, "b", ValueKind.INT64),
            new Column("m", DataType.decimal(30, 1), true, 4, null));
    host.send(
        host.insert(money, 2, null, 1L << 40, new BigDecimal("1.5")), host.control(more, Op.SHAPE));
    expect(
        List.of("id Int32", "a Nullable(String)", "b Int64", "m Nullable(Decimal(30, 1))"),
        "1 x 10 null",
        "2 null 1099511627776 1.5");
  }

  @Test
  void aWiderKeyKeepsTheRows() {
    Shape next =
        shape(
            "t",
            column(1, "id", ValueKind.INT64),
            column(2, "a", ValueKind.TEXT),
            column(3, "b", ValueKind.INT32));
    host.send(
        host.insert(START, 2, "gone", 0),
        host.delete(START, 2),
        host.insert(next, 1L << 40, "y", 20));
    expect(List.of("id Int64", "a String", "b Int32"), "1 x 10", "1099511627776 y 20");
    assertThat(host.rows("(SELECT name FROM system.tables WHERE database = currentDatabase())"))
        .containsExactly("_walhouse_sources", "t", "t_current");
  }

  @Test
  void anotherTypeIsFilledByTheCopy() {
    Shape next = shape("t", ID, column(2, "a", ValueKind.BOOLEAN), column(3, "b", ValueKind.INT32));
    Change sweep = host.control(next, Op.SWEEP);
    host.send(host.change(next, Op.READ, null, row(1, true, 10)), sweep);
    expect(List.of("id Int32", "a Bool", "b Int32"), "1 true 10");
  }

  @Test
  void anotherKeyIsFilledByTheCopy() {
    Shape next = keyed(START, RowIdentity.KEY, "a", "b");
    Change sweep = host.control(next, Op.SWEEP);
    host.send(
        host.change(next, Op.READ, null, row(1, "x", 10)), sweep, host.insert(next, 1, "y", 10));
    expect(List.of("id Int32", "a String", "b Int32"), "1 x 10", "1 y 10");
  }

  @Test
  void aTableThatLosesItsKeyBecomesDeltas() {
    Shape next = keyed(START, RowIdentity.WHOLE_ROW);
    Change sweep = host.control(next, Op.SWEEP);
    host.send(
        host.change(next, Op.READ, null, row(1, "x", 10)), sweep, host.insert(next, 1, "x", 10));
    expect(List.of("id Int32", "a String", "b Int32"), "1 x 10", "1 x 10");
  }

  @Test
  void anOverrideConvertsTheValuesThatAreThere() {
    Shape next =
        shape(
            "t",
            ID,
            column(2, "a", ValueKind.TEXT),
            new Column("b", DataType.of(ValueKind.INT32), false, 3, "String"));
    host.send(host.control(next, Op.SHAPE));
    expect(List.of("id Int32", "a String", "b String"), "1 x 10");
  }

  @Test
  void anOverrideNarrowsOnlyWhereAllValuesFit() {
    Shape next =
        shape(
            "t",
            ID,
            new Column("a", DataType.of(ValueKind.TEXT), false, 2, "UUID"),
            new Column("b", DataType.of(ValueKind.INT32), false, 3, "UInt8"));
    host.send(host.control(next, Op.SHAPE));
    assertThat(host.warnings()).anyMatch(text -> text.contains("a stays String"));
    expect(List.of("id Int32", "a String", "b UInt8"), "1 x 10");
  }

  @Test
  void aNullFromAnOldBacklogMakesTheColumnNullable() {
    host.send(host.insert(START, 2, "y", 20), host.insert(START, 3, "z", null));
    expect(List.of("id Int32", "a String", "b Nullable(Int32)"), "1 x 10", "2 y 20", "3 z null");
  }

  @Test
  void historyKeepsTheValuesOfADroppedColumn() {
    Route kept = new Route(null, null, null, false, false, true, List.of(), null);
    Shape next =
        routed(
            shape("t", ID, column(3, "b", ValueKind.INT32), nullable(4, "a", ValueKind.INT32)),
            kept);
    host.send(host.insert(next, 2, 20, 5));
    assertThat(host.rows("t_current")).containsExactly("1 10 null", "2 20 5");
    assertThat(host.rows("(SELECT id, _retired_a FROM t)")).containsExactly("1 x", "2 null");
  }

  @Test
  void aLogFollowsEveryKindOfChangeThroughAReplay() {
    Route append = new Route(null, null, null, false, true, false, List.of(), null);
    Shape first =
        routed(
            shape("log", ID, column(2, "a", ValueKind.TEXT), column(3, "b", ValueKind.ENUM)),
            append);
    Shape second =
        routed(
            shape(
                "log",
                column(1, "key", ValueKind.INT64),
                column(2, "a", ValueKind.INT32),
                nullable(4, "c", ValueKind.TEXT)),
            append);
    host.send(host.begin(first), host.insert(first, 1, "x", "e"), host.insert(second, 2L, 5, "c"));
    host.replay(2);
    assertThat(host.rows("log_current")).containsExactly("1 null null", "2 5 c");
    assertThat(host.rows("(SELECT _retired_a, _retired_b FROM log)")).contains("x e");
  }

  @Test
  void aNewOrderKeepsTheRows() {
    Route sorted = new Route(null, null, null, false, false, false, List.of("b"), "b % 2");
    Shape next = keyed(routed(START, sorted), RowIdentity.KEY_AND_OLD_ROW, "id");
    host.send(host.insert(next, 2, "y", 21));
    expect(List.of("id Int32", "a String", "b Int32"), "1 x 10", "2 y 21");
    assertThat(host.db.value("SHOW CREATE t")).contains("PARTITION BY b % 2", "ORDER BY (b, id)");
  }

  @Test
  void anotherSourceNeverCostsAColumn() {
    Shape without = shape("u", column(0, "id", ValueKind.INT32), column(0, "b", ValueKind.TEXT));
    Shape with = shape("u", column(0, "id", ValueKind.INT32), column(0, "a", ValueKind.TEXT));
    host.send(
        SinkTaskDriver.unordered(host.insert(with, 1, "a")),
        SinkTaskDriver.unordered(host.insert(without, 2, "b")),
        SinkTaskDriver.unordered(host.insert(with, 3, "c")));
    assertThat(host.rows("u_current")).containsExactly("1 a null", "2 null b", "3 c null");
  }

  @Test
  void aTableThatGainsASecondSourceKeepsItsRows() {
    Shape first = routed(START, into("t", "public.t"));
    Shape second = routed(shape("u", ID, column(2, "a", ValueKind.TEXT)), into("t", "public.u"));
    host.send(
        host.begin(second),
        host.insert(second, 1, "u"),
        host.begin(first),
        host.update(first, 1, "new", 10));
    assertThat(host.rows("t_current")).containsExactly("1 new 10", "1 u null");
  }

  @Test
  void aTableCreatedAnewIsMatchedByName() {
    TableOrigin anew = new TableOrigin("pg", "shop", START.origin().table(), 5, null, null);
    Shape next =
        new Shape(
            anew,
            List.of(ID, column(2, "b", ValueKind.INT32), column(3, "a", ValueKind.TEXT)),
            START.key(),
            RowIdentity.KEY,
            Route.DEFAULT);
    host.send(host.control(START, Op.DROP), host.begin(next));
    assertThat(host.rows("t_current")).containsExactly("1 10 x");
    assertThat(host.warnings()).anyMatch(text -> text.contains("was dropped"));
  }

  @Test
  void theTableFollowsARenamedSource() {
    TableOrigin old = START.origin();
    TableName name = new TableName("public", "renamed");
    Shape leaving =
        new Shape(
            new TableOrigin("pg", "shop", old.table(), old.id(), null, name),
            START.columns(),
            START.key(),
            RowIdentity.KEY,
            Route.DEFAULT);
    Shape arriving =
        new Shape(
            new TableOrigin("pg", "shop", name, old.id(), old.table(), null),
            START.columns(),
            START.key(),
            RowIdentity.KEY,
            Route.DEFAULT);
    host.send(
        host.control(leaving, Op.RENAME), host.begin(arriving), host.insert(arriving, 2, "y", 20));
    assertThat(host.rows("renamed_current")).containsExactly("1 x 10", "2 y 20");
    assertThat(host.db.query("SHOW TABLES LIKE 't%'")).isEmpty();
  }

  @Test
  void aPreviewChangesNothing() {
    Shape next = shape("t", ID, column(2, "c", ValueKind.TEXT), column(3, "b", ValueKind.INT32));
    try (ClickHouseClient server = new ClickHouseClient(new SinkConfig(host.settings))) {
      assertThat(SinkDryRun.preview(server, START).statements()).isEmpty();
      assertThat(server.query(SinkDryRun.preview(server, START).layout().liveRows()))
          .containsExactly(List.of("1", "x", "10"));
      assertThat(SinkDryRun.preview(server, next).statements().get(0))
          .endsWith("RENAME COLUMN IF EXISTS `a` TO `c`");
      assertThat(SinkDryRun.preview(server, shape("other", ID)).statements())
          .hasSize(2)
          .allMatch(sql -> sql.startsWith("CREATE"));
    }
    assertThat(host.columns("t")).contains("a String");
    assertThat(host.db.query("SHOW TABLES LIKE 'other%'")).isEmpty();
  }
}
