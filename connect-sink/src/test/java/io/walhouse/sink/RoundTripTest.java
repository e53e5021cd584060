package io.walhouse.sink;

import static io.walhouse.sink.Shapes.column;
import static io.walhouse.sink.Shapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Kind;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** Values of every kind go into a table that the sink creates, and are read back as text. */
class RoundTripTest {
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final DateTimeFormatter MICROS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS").withZone(ZoneOffset.UTC);

  /** {@code read} is the SQL that spells {@code v} as {@code spelling} does. */
  private record Family(
      Type type, Arbitrary<?> values, String read, Function<Object, String> spelling) {
    static Family plain(Kind kind, Arbitrary<?> values) {
      return new Family(Type.of(kind), values, "toString(v)", Object::toString);
    }

    static Family bytes(Kind kind, Arbitrary<Slice> values) {
      return new Family(
          Type.of(kind),
          values,
          "lower(hex(v))",
          value -> HexFormat.of().formatHex(((Slice) value).toBytes()));
    }

    static Family decimal(Type type, Arbitrary<BigDecimal> values) {
      return new Family(
          type,
          values,
          "toString(v)",
          value -> ((BigDecimal) value).stripTrailingZeros().toPlainString());
    }

    static Family decimal(int precision, int scale) {
      return decimal(
          Type.decimal(precision, scale),
          digits(precision).map(digits -> new BigDecimal(digits, scale)));
    }

    static Family timestamp(Kind kind) {
      return new Family(
          Type.of(kind),
          Arbitraries.longs().between(FIRST_DAY * 86_400_000_000L, LAST_DAY * 86_400_000_000L),
          "toString(v)",
          value -> MICROS.format(Instant.EPOCH.plus((Long) value, ChronoUnit.MICROS)));
    }
  }

  private static Arbitrary<BigInteger> digits(int count) {
    BigInteger most = BigInteger.TEN.pow(count).subtract(BigInteger.ONE);
    return Arbitraries.bigIntegers().between(most.negate(), most);
  }

  private static final List<Family> FAMILIES =
      List.of(
          Family.plain(Kind.BOOLEAN, Arbitraries.of(true, false)),
          Family.plain(Kind.INT16, Arbitraries.shorts()),
          Family.plain(Kind.INT32, Arbitraries.integers()),
          Family.plain(Kind.INT64, Arbitraries.longs()),
          Family.plain(
              Kind.UUID,
              Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new)),
          new Family(
              Type.of(Kind.FLOAT32),
              Arbitraries.integers().map(Float::intBitsToFloat),
              "toString(reinterpretAsInt32(v))",
              value -> "" + Float.floatToIntBits((Float) value)),
          new Family(
              Type.of(Kind.FLOAT64),
              Arbitraries.longs().map(Double::longBitsToDouble),
              "toString(reinterpretAsInt64(v))",
              value -> "" + Double.doubleToLongBits((Double) value)),
          Family.decimal(9, 2),
          Family.decimal(18, 18),
          Family.decimal(38, 20),
          Family.decimal(76, 5),
          Family.decimal(5, -20),
          Family.decimal(3, 7),
          Family.decimal(
              Type.of(Kind.NUMERIC),
              Combinators.combine(digits(20), Arbitraries.integers().between(-18, 38))
                  .as(BigDecimal::new)),
          new Family(
              Type.of(Kind.DATE),
              Arbitraries.integers().between((int) FIRST_DAY, (int) LAST_DAY),
              "toString(v)",
              value -> LocalDate.ofEpochDay((Integer) value).toString()),
          new Family(
              Type.of(Kind.TIME),
              Arbitraries.longs().between(0, 86_400_000_000L),
              "v",
              value -> PostgresText.of(Type.of(Kind.TIME), value)),
          Family.timestamp(Kind.TIMESTAMP),
          Family.timestamp(Kind.TIMESTAMPTZ),
          Family.bytes(Kind.TEXT, Arbitraries.strings().ofMaxLength(200).map(Slice::of)),
          Family.bytes(Kind.JSON, Arbitraries.strings().ofMaxLength(5).map(Slice::of)),
          Family.bytes(Kind.ENUM, Arbitraries.of("", "a", "é").map(Slice::of)),
          Family.bytes(
              Kind.BYTES, Arbitraries.bytes().array(byte[].class).ofMaxSize(20).map(Slice::of)));

  /** For each family, a list of values. */
  @Provide
  Arbitrary<List<List<?>>> values() {
    List<Arbitrary<List<?>>> lists =
        FAMILIES.stream()
            .map(
                family ->
                    family.values.injectNull(0.1).list().ofSize(150).<List<?>>map(list -> list))
            .toList();
    return Combinators.combine(lists).as(all -> all);
  }

  @Property(tries = 3, seed = "1", shrinking = ShrinkingMode.OFF)
  void everyKindComesBackAloneAndInArrays(@ForAll("values") List<List<?>> values) {
    List<Column> columns = new ArrayList<>(List.of(column(1, "id", Kind.INT32)));
    for (int i = 0; i < FAMILIES.size(); i++) {
      columns.add(new Column("one" + i, FAMILIES.get(i).type, true, 2 * i + 2, null));
      columns.add(new Column("many" + i, FAMILIES.get(i).type.toArray(), true, 2 * i + 3, null));
    }
    Shape shape = shape("t", columns.toArray(Column[]::new));
    try (Host host = new Host()) {
      host.put(host.begin(shape));
      // Row n holds value n, and an array of the values 3n to 3n + 2.
      host.send(
          IntStream.range(0, 150)
              .mapToObj(
                  n -> {
                    List<Object> row = new ArrayList<>(List.of(n));
                    for (List<?> list : values) {
                      row.add(list.get(n));
                      row.add(n < 50 ? list.subList(3 * n, 3 * n + 3) : null);
                    }
                    return host.insert(shape, row.toArray());
                  })
              .toArray(Change[]::new));

      for (int i = 0; i < FAMILIES.size(); i++) {
        Family family = FAMILIES.get(i);
        List<List<String>> expected =
            values.get(i).stream()
                .map(
                    value ->
                        Collections.singletonList(
                            value == null ? null : family.spelling.apply(value)))
                .toList();
        for (String source : List.of("one" + i, "arrayJoin(many" + i + ")")) {
          assertThat(
                  host.db.query(
                      "SELECT "
                          + family.read
                          + " FROM (SELECT "
                          + source
                          + " AS v FROM (SELECT * FROM t_current ORDER BY id))"))
              .as("%s of %s", source, family.type)
              .isEqualTo(expected);
        }
      }
    }
  }
}
