package io.walhouse.contract.envelope;

import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.longs;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ArbitrarySupplier;
import net.jqwik.api.Combinators;

/** Changes of a table that has a column, and an array column, of every kind. */
final class ArbitraryChanges implements ArbitrarySupplier<Change> {
  static final TableOrigin ORIGIN =
      new TableOrigin("pg", "shop", new TableName("public", "t"), 9, null, null);
  static final Shape SHAPE = shape();

  private static final long FIRST_MICROS = -62_135_596_800_000_000L;
  private static final long LAST_MICROS = 253_402_300_799_999_999L;

  private static Shape shape() {
    List<Column> columns = new ArrayList<>();
    columns.add(Column.of("payload", DataType.of(ValueKind.INT64), false));
    for (ValueKind kind : ValueKind.values()) {
      DataType type = kind == ValueKind.DECIMAL ? DataType.decimal(40, 3) : DataType.of(kind);
      columns.add(Column.of(kind.name(), type, true));
      columns.add(Column.of("\"é😀/" + kind, type.toArray(), true));
    }
    return new Shape(
        ORIGIN, columns, List.of("payload"), RowIdentity.KEY_AND_OLD_ROW, Route.DEFAULT);
  }

  @Override
  public Arbitrary<Change> get() {
    Arbitrary<Object[]> rows =
        Combinators.combine(SHAPE.columns().stream().map(c -> values(c.type())).toList())
            .as(List::toArray);
    Arbitrary<CommitPosition> commits =
        Combinators.combine(integers().between(0, 9), longs(), longs(), longs())
            .as(CommitPosition::new);
    return Combinators.combine(Arbitraries.of(Op.class), commits, longs(), rows, rows)
        .as(
            (op, commit, ordinal, before, after) ->
                new Change(
                    SHAPE,
                    op,
                    commit,
                    ordinal,
                    op == Op.UPDATE || op == Op.DELETE ? before : null,
                    op.isRow() && op != Op.DELETE ? after : null));
  }

  static void assertSame(Change actual, Change expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(List.of(actual.op(), actual.commit(), actual.ordinal()))
        .isEqualTo(List.of(expected.op(), expected.commit(), expected.ordinal()));
    assertThat(actual.before()).isEqualTo(expected.before());
    assertThat(actual.after()).isEqualTo(expected.after());
  }

  private static Arbitrary<Object> values(DataType type) {
    Arbitrary<?> usual = type.array() ? values(type.element()).list().ofMaxSize(3) : scalars(type);
    return Combinators.combine(integers().between(0, 9), usual)
        .as((dice, value) -> dice == 8 ? null : dice == 9 ? new Verbatim("NaN") : value);
  }

  private static Arbitrary<?> scalars(DataType type) {
    Arbitrary<String> texts =
        Arbitraries.of("a", "\"", "\\", "\n", "\0", "é", "😀", "\u2028", ",\"payload\":")
            .list()
            .ofMaxSize(5)
            .map(parts -> String.join("", parts));
    return switch (type.kind()) {
      case BOOLEAN -> Arbitraries.of(true, false);
      case INT16 -> Arbitraries.shorts();
      case INT32 -> integers();
      case INT64 -> longs();
      case FLOAT32 ->
          Arbitraries.randomValue(random -> Float.intBitsToFloat(random.nextInt()))
              .filter(Float::isFinite);
      case FLOAT64 ->
          Arbitraries.randomValue(random -> Double.longBitsToDouble(random.nextLong()))
              .filter(Double::isFinite);
      case DECIMAL -> Arbitraries.bigIntegers().map(digits -> new BigDecimal(digits, type.scale()));
      case NUMERIC ->
          Combinators.combine(Arbitraries.bigIntegers(), integers().between(-9, 99))
              .as(BigDecimal::new);
      case DATE -> integers().between(-719_162, 2_932_896);
      case TIME -> longs().between(0, 86_400_000_000L);
      case TIMESTAMP, TIMESTAMPTZ ->
          Combinators.combine(
                  longs().between(FIRST_MICROS, LAST_MICROS), Arbitraries.of(1, 1000, 1_000_000))
              .as((micros, unit) -> micros / unit * unit);
      case UUID -> Combinators.combine(longs(), longs()).as(UUID::new);
      case TEXT, JSON, ENUM -> texts.map(ByteSlice::of);
      case BYTES -> Arbitraries.bytes().array(byte[].class).ofMaxSize(80).map(ByteSlice::of);
      case UNTYPED ->
          Arbitraries.of(
              "1", true, new BigDecimal("0.12345678901234567890"), Map.of("a", List.of(1)));
    };
  }
}
