package io.walhouse.contract;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_DEFAULT;

import com.fasterxml.jackson.annotation.JsonInclude;

/**
 * The type of a column. An array's value is a {@code List} of its kind's values, which may hold
 * nulls and {@link Verbatim}s. Precision and scale belong to {@link ValueKind#DECIMAL}.
 */
public record DataType(
    ValueKind kind,
    @JsonInclude(NON_DEFAULT) int precision,
    @JsonInclude(NON_DEFAULT) int scale,
    @JsonInclude(NON_DEFAULT) boolean array) {

  public static DataType of(ValueKind kind) {
    return new DataType(kind, 0, 0, false);
  }

  /** As in Postgres, the scale may be negative or above the precision. */
  public static DataType decimal(int precision, int scale) {
    return new DataType(ValueKind.DECIMAL, precision, scale, false);
  }

  public DataType toArray() {
    return new DataType(kind, precision, scale, true);
  }

  public DataType element() {
    return new DataType(kind, precision, scale, false);
  }

  /** Whether Postgres may store a value of this type out of line (TOAST). */
  public boolean mayBeLarge() {
    return array || kind == ValueKind.TEXT || kind == ValueKind.JSON || kind == ValueKind.BYTES;
  }
}
