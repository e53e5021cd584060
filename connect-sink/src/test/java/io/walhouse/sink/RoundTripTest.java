package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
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
      DataType type, Arbitrary<?> values, String read, Function<Object, String> spelling) {
    static Family plain(ValueKind kind, Arbitrary<?> values) {
      return new Family(DataType.of(kind), values, "toString(v)", Object::toString);
    }

    static Family bytes(ValueKind kind, Arbitrary<ByteSlice> values) {
      return new Family(
          DataType.of(kind),
          values,
          "lower(hex(v))",
          value -> HexFormat.of().formatHex(((ByteSlice) value).toBytes()));
    }

    static Family decimal(DataType type, Arbitrary<BigDecimal> values) {
      return new Family(
          type,
          values,
          "toString(v)",
          value -> ((BigDecimal) value).stripTrailingZeros().toPlainString());
    }

    static Family decimal(int precision, int scale) {
      return decimal(
          DataType.decimal(precision, scale),
          digits(precision).map(digits -> new BigDecimal(digits, scale)));
    }

    static Family timestamp(ValueKind kind) {
      return new Family(
          DataType.of(kind),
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
          Family.plain(ValueKind.BOOLEAN, Arbitraries.of(true, false)),
          Family.plain(ValueKind.INT16, Arbitraries.shorts()),
          Family.plain(ValueKind.INT32, Arbitraries.integers()),
          Family.plain(ValueKind.INT64, Arbitraries.longs()),
          Family.plain(
              ValueKind.UUID,
              Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new)),
          new Family(
              DataType.of(ValueKind.FLOAT32),
              Arbitraries.integers().map(Float::intBitsToFloat),
              "toString(reinterpretAsInt32(v))",
              value -> "" + Float.floatToIntBits((Float) value)),
          new Family(
              DataType.of(ValueKind.FLOAT64),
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
              DataType.of(ValueKind.NUMERIC),
              Combinators.combine(digits(20), Arbitraries.integers().between(-18, 38))
                  .as(BigDecimal::new)),
          new Family(
              DataType.of(ValueKind.DATE),
              Arbitraries.integers().between((int) FIRST_DAY, (int) LAST_DAY),
              "toString(v)",
              value -> LocalDate.ofEpochDay((Integer) value).toString()),
          new Family(
              DataType.of(ValueKind.TIME),
              Arbitraries.longs().between(0, 86_400_000_000L),
              "v",
              value -> PostgresText.of(DataType.of(ValueKind.TIME), value)),
          Family.timestamp(ValueKind.TIMESTAMP),
          Family.timestamp(ValueKind.TIMESTAMPTZ),
          Family.bytes(ValueKind.TEXT, Arbitraries.strings().ofMaxLength(200).map(ByteSlice::of)),
          Family.bytes(ValueKind.JSON, Arbitraries.strings().ofMaxLength(5).map(ByteSlice::of)),
          Family.bytes(ValueKind.ENUM, Arbitraries.of("", "a", "é").map(ByteSlice::of)),
          Family.bytes(
              ValueKind.BYTES,
              Arbitraries.bytes().array(byte[].class).ofMaxSize(20).map(ByteSlice::of)));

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
    List<Column> columns = new ArrayList<>(List.of(column(1, "id", ValueKind.INT32)));
    for (int i = 0; i < FAMILIES.size(); i++) {
      columns.add(new Column("one" + i, FAMILIES.get(i).type, true, 2 * i + 2, null));
      columns.add(new Column("many" + i, FAMILIES.get(i).type.toArray(), true, 2 * i + 3, null));
    }
    Shape shape = shape("t", columns.toArray(Column[]::new));
    try (SinkTaskDriver host = new SinkTaskDriver()) {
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
