package io.walhouse.contract;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_DEFAULT;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column. An array's value is a {@code List} of its kind's values, which may hold
 * nulls and {@link Verbatim}s. Precision and scale belong to {@link ValueKind#DECIMAL}.
 *
 * @param dimensions those that an array was declared with, if that is more than one; else 0.
 *     Postgres does not hold the values to it.
 * @param delimiter stands between the elements in an array's text; null for a comma
 */
public record DataType(
    ValueKind kind,
    @JsonInclude(NON_DEFAULT) int precision,
    @JsonInclude(NON_DEFAULT) int scale,
    @JsonInclude(NON_DEFAULT) boolean array,
    @JsonInclude(NON_DEFAULT) int dimensions,
    @Nullable Character delimiter) {
  private DataType(ValueKind kind, int precision, int scale, boolean array) {
    this(kind, precision, scale, array, 0, null);
  }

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

  /** An array of this type's elements, as a column declares it. */
  public DataType toArray(int declaredDimensions, char between) {
    return new DataType(
        kind,
        precision,
        scale,
        true,
        declaredDimensions > 1 ? declaredDimensions : 0,
        between == ',' ? null : between);
  }

  public char elementDelimiter() {
    return delimiter == null ? ',' : delimiter;
  }

  /** Whether both take the same values, whatever dimensions they declare. */
  public boolean hasSameValues(DataType other) {
    return array == other.array && element().equals(other.element());
  }

  public DataType element() {
    return new DataType(kind, precision, scale, false);
  }

  /** Whether Postgres may store a value of this type out of line (TOAST). */
  public boolean mayBeLarge() {
    return array || kind == ValueKind.TEXT || kind == ValueKind.JSON || kind == ValueKind.BYTES;
  }
}
