package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.adopted;
import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.keyed;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.routed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.text.ValueDecoder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Values that are stored with their exact text beside them, and overrides on a filled table. */
class NearValuesTest {
  private static final Column ID = column(1, "id", ValueKind.INT32);
  private static final Column N = nullable(2, "n", ValueKind.NUMERIC);
  private static final DataType INTEGERS = DataType.of(ValueKind.INT32).toArray();
  private static final Route LOG = new Route(null, null, null, false, true, false, List.of(), null);
  private static final String TINY = "0." + "0".repeat(39) + "1";
  private static final BigDecimal NEAR = new BigDecimal(TINY);

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();

  /** The rule: the stored value is the nearest, and the text is there exactly if that differs. */
  @Test
  void randomValuesAreStoredAsTheNearestWithTheirTextOnlyIfThatDiffers() {
    Random random = new Random(16);
    DataType dates = DataType.of(ValueKind.DATE).toArray(2, ',');
    Shape shape = shape("t", ID, N, column(3, "days", dates));
    List<BigDecimal> numbers = new ArrayList<>();
    List<List<String>> arrays = new ArrayList<>();
    List<Change> changes = new ArrayList<>(List.of(host.begin(shape)));
    for (int id = 0; id < 2000; id++) {
      BigDecimal number =
          new BigDecimal(new BigInteger(random.nextInt(1, 200), random), random.nextInt(24, 80));
      number = number.setScale(number.scale() + random.nextInt(20));
      numbers.add(random.nextBoolean() ? number : number.negate());

      int year = new int[] {-4712, -1, 0, 1, 2024, 9999, 10_000, 5_874_897}[random.nextInt(8)];
      String day =
          String.format(
              Locale.ROOT, "%04d-03-%d", year < 1 ? 1 - year : year, random.nextInt(10, 32));
      String stored =
          year < 0
              ? "0000-01-01"
              : year > 9999 ? "9999-12-31" : year == 0 ? "0000" + day.substring(4) : day;
      String flat = "{NULL," + (year < 1 ? '"' + day + " BC\"" : day) + "}";
      int form = random.nextInt(4);
      String text =
          List.of("{" + flat + "}", flat, "[0:1]=" + flat, "[1:1][-5:-4]={" + flat + "}").get(form);
      boolean exact = form == 0 && year >= 0 && year <= 9999;
      arrays.add(List.of("[[NULL,'" + stored + "']]", exact ? "" : text));

      byte[] bytes = text.getBytes(UTF_8);
      Object days = ValueDecoder.of(dates, false, ',').decode(bytes, 0, bytes.length);
      changes.add(host.insert(shape, id, numbers.get(id), days));
    }
    host.send(changes.toArray(Change[]::new));

    var rows =
        host.db.query(
            "SELECT toString(n), n__exact, toString(days), ifNull(days__exact, '') FROM t_current ORDER BY id");
    assertThat(rows).hasSameSizeAs(numbers);
    for (int id = 0; id < rows.size(); id++) {
      List<String> found = rows.get(id);
      BigDecimal error = new BigDecimal(found.get(0)).subtract(numbers.get(id)).abs();
      assertThat(error).isLessThanOrEqualTo(new BigDecimal("0.5e-38"));
      assertThat(found.get(1))
          .isEqualTo(error.signum() == 0 ? null : numbers.get(id).toPlainString());
      assertThat(found.subList(2, 4)).isEqualTo(arrays.get(id));
    }
  }

  @Test
  void theTextIsAddedWhenNeededAndFollowsItsColumn() {
    Shape first = adopted(shape("t", ID, N), 1, true);
    host.send(host.begin(first), host.insert(first, 1, BigDecimal.ONE));
    assertThat(names("t_current")).containsExactly("id", "n");
    host.send(host.insert(first, 2, NEAR));
    host.replay(1);
    assertThat(host.rows("t_current")).containsExactly("1 1 null", "2 0 " + TINY);

    Column renamed = nullable(2, "m", ValueKind.NUMERIC);
    Column namesake = nullable(3, "m__exact", ValueKind.TEXT);
    Route sorted = new Route(null, null, null, false, false, false, List.of("m"), null);
    Shape second = keyed(shape("t", ID, renamed, namesake), RowIdentity.KEY_AND_OLD_ROW, "id");
    host.send(host.insert(adopted(second, host.lsn, false), 3, NEAR, "own"));
    host.send(host.control(adopted(routed(second, sorted), host.lsn, false), Op.SHAPE));
    assertThat(names("t_current")).containsExactly("id", "m", "m__exact", "m__exact_");
    assertThat(host.rows("t_current"))
        .containsExactly("1 1 null null", "2 0 null " + TINY, "3 0 own " + TINY);

    host.send(host.control(adopted(shape("t", ID), host.lsn, false), Op.SHAPE));
    assertThat(names("t")).containsExactly("id", "_version", "_deleted");
  }

  @Test
  void aLogRetiresTheTextWithItsColumnAndASecondBackfillComparesIt() {
    Shape log = adopted(routed(shape("t", ID, N), LOG), 1, true);
    BigDecimal other = NEAR.add(NEAR);
    backfill(log, row(1, NEAR), row(2, NEAR));
    backfill(log, row(1, NEAR), row(2, other));
    assertThat(host.rows("(SELECT id, n__exact FROM t)"))
        .containsExactly("1 " + TINY, "2 " + TINY, "2 " + other.toPlainString());

    Shape dates = routed(shape("t", ID, nullable(2, "n", ValueKind.DATE)), LOG);
    backfill(adopted(dates, host.lsn, true), row(1, new Verbatim("20266-03-01")));
    assertThat(host.rows("t_current")).containsExactly("1 9999-12-31 20266-03-01");
    assertThat(host.db.value("SELECT count(_retired_n__exact) FROM t")).isEqualTo("3");
  }

  @Test
  void rowsWithoutAKeyCancelByTheirExactValue() {
    Shape heap = keyed(shape("t", N), RowIdentity.WHOLE_ROW);
    host.send(
        host.begin(heap), host.insert(heap, BigDecimal.ZERO), host.insert(heap, BigDecimal.ZERO));
    host.send(host.insert(heap, NEAR), host.insert(heap, NEAR.negate()));
    host.crash();
    host.send(host.delete(heap, NEAR.negate()), host.delete(heap, BigDecimal.ZERO));
    assertThat(host.rows("t_current")).containsExactly("0 " + TINY, "0 null");
  }

  @Test
  void sourcesOfASharedTableShareTheText() {
    Shape one = routed(shape("a", ID, N), TestShapes.into("t", "public.a"));
    Shape two = routed(shape("b", ID, N), TestShapes.into("t", "public.b"));
    host.send(host.begin(one), host.begin(two), host.insert(one, 1, NEAR));
    host.send(host.insert(two, 1, BigDecimal.ONE));
    host.send(host.insert(two, 2, NEAR), host.insert(one, 2, BigDecimal.TEN));
    assertThat(host.rows("t_current"))
        .containsExactly("1 0 " + TINY, "1 1 null", "2 0 " + TINY, "2 10 null");
  }

  @Test
  void aKeyANarrowTypeAndAnOverflowHaveNoNearValues() {
    host.settings.put("errors.tolerance", "all");
    Shape key = shape("k", column(1, "n", ValueKind.NUMERIC));
    Column day = nullable(3, "day", ValueKind.DATE);
    Shape narrow = shape("narrow", ID, N.withOverride("Decimal(9, 2)"), day.withOverride("Date"));
    Shape plain = shape("t", ID, N);
    host.send(host.begin(key), host.begin(narrow), host.begin(plain));
    host.send(
        host.insert(key, NEAR),
        host.insert(narrow, 1, new BigDecimal("1.005"), null),
        host.insert(narrow, 2, null, new Verbatim("20266-03-01")),
        host.insert(plain, 1, new Verbatim("NaN")),
        host.insert(plain, 2, NEAR.add(new BigDecimal("1e38"))));
    assertThat(host.deadLetters).hasSize(5);
    assertThat(Stream.of("k", "narrow", "t").map(host::rows)).allMatch(List::isEmpty);
  }

  @Test
  void aTableFromBeforeDeclaredDimensionsKeepsItsType() {
    Shape old = adopted(shape("t", ID, column(2, "x", INTEGERS)), 1, true);
    backfill(old, row(1, List.of(1)));
    Shape now = adopted(shape("t", ID, column(2, "x", INTEGERS.toArray(2, ','))), host.lsn, false);
    host.send(host.insert(now, 2, List.of(2)));
    assertThat(host.rows("t_current")).containsExactly("1 [1]", "2 [2]");
    host.refuses(host.insert(now, 3, new Verbatim("{{3}}")))
        .hasMessageContainingAll("has 2 dimensions", "Array(Array(Nullable(Int32)))");
  }

  @Test
  void overridesApplyToEmptyAndFilledTables() {
    List<Column> plain =
        List.of(
            ID,
            N,
            column(3, "doc", ValueKind.JSON),
            nullable(4, "opt", ValueKind.JSON),
            column(5, "x", INTEGERS),
            column(6, "small", INTEGERS),
            column(7, "digits", ValueKind.TEXT),
            column(8, "list", ValueKind.JSON),
            column(9, "real", ValueKind.NUMERIC));
    List<String> types =
        List.of(
            "Int32",
            "UInt256",
            "JSON",
            "JSON",
            "Array(Array(Int32))",
            "Array(UInt8)",
            "UInt256",
            "Array(Array(Int32))",
            "Float64");
    List<Column> typed =
        plain.stream().map(column -> column.withOverride(types.get(column.id() - 1))).toList();
    Object[] values =
        row(
            1,
            new BigDecimal("1e37"),
            "{\"a\":1}",
            "{\"b\":2}",
            List.of(5),
            List.of(6),
            "9".repeat(70),
            "[[8]]",
            new BigDecimal("2.1"));
    for (String table : List.of("empty", "filled", "log", "heap")) {
      Shape base = routed(shape(table, ID), table.equals("log") ? LOG : Route.DEFAULT).with(plain);
      Shape before =
          adopted(table.equals("heap") ? keyed(base, RowIdentity.WHOLE_ROW) : base, host.lsn, true);
      backfill(before);
      if (!table.equals("empty")) {
        host.send(
            host.insert(before, values),
            host.delete(before, table.equals("heap") ? values : row(1)));
        host.send(host.insert(before, values));
      }
      backfill(adopted(before.with(typed), host.lsn, true), values);

      assertThat(host.warnings()).as(table).isEmpty();
      assertThat(host.rows(table + "_current"))
          .as(table)
          .containsExactly(
              "1 1"
                  + "0".repeat(37)
                  + " {\"a\":1} {\"b\":2} [[5]] [6] "
                  + "9".repeat(70)
                  + " [[8]] 2.1 {5}");
    }
  }

  private void backfill(Shape shape, Object[]... rows) {
    Change begin = host.begin(shape);
    host.put(begin);
    for (Object[] values : rows) {
      host.put(host.change(shape, Op.READ, null, values));
    }
    host.send(Change.control(shape, Op.SWEEP, begin.commit(), 0));
  }

  private List<String> names(String table) {
    return host.columns(table).stream().map(column -> column.split(" ", 2)[0]).toList();
  }
}
