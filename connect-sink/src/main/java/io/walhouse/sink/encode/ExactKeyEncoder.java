package io.walhouse.sink.encode;

import io.walhouse.contract.DataType;
import io.walhouse.sink.types.ColumnType;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Refuses a key value that would be stored like another value, since the two rows would then become
 * one.
 */
record ExactKeyEncoder(ScalarEncoder scalar, Predicate<Object> isExact) implements ScalarEncoder {
  private static final Pattern NUMBER =
      Pattern.compile("0|-?(0|[1-9]\\d*)\\.\\d*[1-9]|-?[1-9]\\d*");
  private static final Pattern UUID_TEXT =
      Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  private static final Pattern DAY = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern SECOND = Pattern.compile(DAY + " \\d\\d:\\d\\d:\\d\\d");

  /** An IPv4 address is stored as the IPv6 address that embeds it. */
  private static final Pattern ADDRESS = Pattern.compile("(?!::ffff:)[0-9a-f:.]+");

  /** Returns the encoder itself for types in which different values stay different. */
  static ScalarEncoder of(ScalarEncoder scalar, DataType source, ColumnType target) {
    if (target.is("FixedString")) {
      return new ExactKeyEncoder(scalar, value -> !value.toString().endsWith("\0"));
    }
    return switch (source.kind()) {
      case DATE, TIMESTAMP, TIMESTAMPTZ ->
          scalar instanceof TimeEncoder times
              ? new ExactKeyEncoder(scalar, times::isExact)
              : scalar;
      case TEXT ->
          spelling(target)
              .<ScalarEncoder>map(
                  spelling ->
                      new ExactKeyEncoder(
                          scalar, value -> spelling.matcher(value.toString()).matches()))
              .orElse(scalar);
      default -> scalar;
    };
  }

  /**
   * Several texts may parse to the same value. Returns the only one of them that is allowed in a
   * key.
   */
  private static Optional<Pattern> spelling(ColumnType target) {
    return Optional.ofNullable(
        switch (target.integerBits() > 0 ? "Int" : target.family()) {
          case "Int", "Bool", "Decimal", "Float32", "Float64" -> NUMBER;
          case "UUID" -> UUID_TEXT;
          case "Date", "Date32" -> DAY;
          case "DateTime", "DateTime64" -> SECOND;
          case "IPv4", "IPv6" -> ADDRESS;
          default -> null;
        });
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    scalar.write(value, out);
    if (!isExact.test(value)) {
      throw new ValueDoesNotFitException(
          "is part of the key, and would be stored like another value");
    }
  }

  @Override
  public void blank(ChunkedBuffer out) {
    scalar.blank(out);
  }
}
