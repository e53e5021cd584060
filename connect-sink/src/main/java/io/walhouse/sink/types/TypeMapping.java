package io.walhouse.sink.types;

import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import java.util.Optional;
import java.util.UUID;

/** Which ClickHouse type a source's column gets, and which types widen to which. */
public final class TypeMapping {
  private static final int MAX_DIGITS = 76;
  private static final ColumnType NUMERIC = ColumnType.decimal(MAX_DIGITS, MAX_DIGITS / 2);

  private TypeMapping() {}

  public static ColumnType of(Column column) {
    String override = column.override();
    return (override == null ? of(column.type()) : ColumnType.parse(override))
        .orNull(column.nullable());
  }

  private static ColumnType of(DataType type) {
    if (type.array()) {
      return of(type.element()).orNull(true).inArrays(Math.max(1, type.dimensions()));
    }
    return ColumnType.parse(
        switch (type.kind()) {
          case BOOLEAN -> "Bool";
          case INT16 -> "Int16";
          case INT32 -> "Int32";
          case INT64 -> "Int64";
          case FLOAT32 -> "Float32";
          case FLOAT64 -> "Float64";
          case DECIMAL -> decimal(type.precision(), type.scale()).toString();
          case NUMERIC -> NUMERIC.toString();
          case DATE -> "Date32";
          case TIMESTAMP, TIMESTAMPTZ -> "DateTime64(6, 'UTC')";
          case UUID -> "UUID";
          case ENUM -> "LowCardinality(String)";
          case TIME, TEXT, JSON, BYTES, UNTYPED -> "String";
        });
  }

  /** Past 76 digits, neither side of the point is cut to less than half of them. */
  private static ColumnType decimal(int precision, int scale) {
    int whole = Math.max(precision - scale, 0);
    int fraction = Math.min(Math.max(scale, 0), Math.max(MAX_DIGITS - whole, MAX_DIGITS / 2));
    return ColumnType.decimal(Math.min(whole + fraction, MAX_DIGITS), fraction);
  }

  /**
   * How many of a column's nested arrays stand for dimensions of the source's array. The rest are
   * arrays within its JSON elements.
   */
  public static int dimensions(DataType source, ColumnType target) {
    boolean json = source.kind() == ValueKind.JSON || source.kind() == ValueKind.UNTYPED;
    ColumnType scalar = target.innermost();
    boolean takenApart = json && !scalar.is("String") && !scalar.is("JSON");
    return !source.array()
        ? 0
        : takenApart
            ? Math.min(target.arrayDepth(), Math.max(1, source.dimensions()))
            : target.arrayDepth();
  }

  /** Whether a number with more decimals than the type has is near to one that it holds. */
  public static boolean rounds(ValueKind kind, ColumnType scalar) {
    return (kind == ValueKind.NUMERIC || kind == ValueKind.DECIMAL)
        && scalar.is("Decimal")
        && scalar.number(1, 0) >= NUMERIC.number(1, 0);
  }

  /** Whether a time beyond the type's range is near to its end: no type reaches further. */
  public static boolean clamps(ValueKind kind, ColumnType scalar) {
    return (kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.TIMESTAMPTZ)
        && (scalar.is("Date32") || (scalar.is("DateTime64") && scalar.number(0, 3) <= 6));
  }

  /** Whether the second type holds each value of the first, and shows it in the same way. */
  public static boolean widens(ColumnType from, ColumnType to) {
    return from.bare().equals(to.bare())
        || (!from.family().startsWith("Float")
            && commonBase(from.bare(), to.bare()).equals(Optional.of(to.bare())));
  }

  /** The narrowest type that holds all values of both, which is the first if that does. */
  public static Optional<ColumnType> common(ColumnType first, ColumnType second) {
    return commonBase(first.bare(), second.bare())
        .map(
            type ->
                new ColumnType(
                    type.base(),
                    first.nullable() || second.nullable(),
                    first.lowCardinality() && type.base().equals(first.base())));
  }

  private static Optional<ColumnType> commonBase(ColumnType first, ColumnType second) {
    if (first.equals(second)) {
      return Optional.of(first);
    }
    if (first.is("Array") && second.is("Array")) {
      return common(first.nested(0), second.nested(0)).map(ColumnType::arrayOf);
    }
    if (first.family().startsWith("Float") && second.family().startsWith("Float")) {
      return Optional.of(ColumnType.parse("Float64"));
    }
    if (first.integerBits() > 0
        && second.integerBits() > 0
        && first.isUnsigned() == second.isUnsigned()) {
      return Optional.of(first.integerBits() > second.integerBits() ? first : second);
    }
    if (first.is("Decimal") && second.is("Decimal")) {
      int scale = Math.max(first.number(1, 0), second.number(1, 0));
      int precision = Math.max(wholeDigits(first), wholeDigits(second)) + scale;
      return precision > MAX_DIGITS
          ? Optional.empty()
          : Optional.of(ColumnType.decimal(precision, scale));
    }
    return Optional.empty();
  }

  private static int wholeDigits(ColumnType decimal) {
    return decimal.number(0, 0) - decimal.number(1, 0);
  }
}
