package io.walhouse.sink.types;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A ClickHouse type, with its wrappers taken off and held as flags. */
public record ColumnType(TypeExpression base, boolean nullable, boolean lowCardinality) {
  private static final Pattern INTEGER = Pattern.compile("U?Int(8|16|32|64|128|256)");

  public static ColumnType parse(String text) {
    TypeExpression call = TypeExpression.parse(text);
    List<String> arguments = call.arguments();
    if (arguments.isEmpty()) {
      return call.name().equals("Decimal") ? decimal(10, 0) : new ColumnType(call, false, false);
    }
    String last = arguments.get(arguments.size() - 1);
    return switch (call.name()) {
      case "Nullable" -> parse(last).orNull(true);
      case "LowCardinality" -> new ColumnType(parse(last).base, parse(last).nullable, true);
      case "SimpleAggregateFunction" -> parse(last);
      case "Decimal" -> decimal(arguments.get(0), arguments.size() > 1 ? last : "0");
      case "Decimal32" -> decimal(9, last);
      case "Decimal64" -> decimal(18, last);
      case "Decimal128" -> decimal(38, last);
      case "Decimal256" -> decimal(76, last);
      default -> new ColumnType(call, false, false);
    };
  }

  static ColumnType decimal(Object precision, Object scale) {
    return new ColumnType(
        new TypeExpression("Decimal", List.of(precision.toString(), scale.toString())),
        false,
        false);
  }

  static ColumnType arrayOf(ColumnType element) {
    return parse("Array(" + element + ")");
  }

  /** This type inside so many arrays. */
  public ColumnType inArrays(int depth) {
    return depth == 0 ? this : arrayOf(inArrays(depth - 1));
  }

  /** How many arrays lie around {@link #innermost}. */
  public int arrayDepth() {
    return is("Array") ? 1 + nested(0).arrayDepth() : 0;
  }

  /** The type inside all arrays. */
  public ColumnType innermost() {
    return is("Array") ? nested(0).innermost() : this;
  }

  public String family() {
    return base.name();
  }

  public boolean is(String family) {
    return family().equals(family);
  }

  /** The type that is an argument of this one. */
  public ColumnType nested(int index) {
    return parse(base.arguments().get(index));
  }

  /** The number that is an argument of this type. */
  public int number(int index, int fallback) {
    return index < base.arguments().size()
        ? Integer.parseInt(base.arguments().get(index))
        : fallback;
  }

  /** Arrays and maps cannot be NULL. They are empty in its place. */
  public boolean isCollection() {
    return is("Array") || is("Map");
  }

  /** This type, made Nullable if that is wanted and possible. */
  public ColumnType orNull(boolean wanted) {
    return new ColumnType(base, nullable || (wanted && !isCollection()), lowCardinality);
  }

  public ColumnType bare() {
    return new ColumnType(base, false, false);
  }

  /** The width of an integer type, else 0. */
  public int integerBits() {
    Matcher integer = INTEGER.matcher(family());
    return integer.matches() ? Integer.parseInt(integer.group(1)) : 0;
  }

  public boolean isUnsigned() {
    return family().startsWith("UInt");
  }

  @Override
  public String toString() {
    String text = nullable ? "Nullable(" + base + ")" : base.toString();
    return lowCardinality ? "LowCardinality(" + text + ")" : text;
  }
}
