package io.walhouse.contract;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_DEFAULT;

import com.fasterxml.jackson.annotation.JsonInclude;

/**
 * The type of a column. An array's value is a {@code List} of its kind's values, which may hold
 * nulls and {@link Verbatim}s. Precision and scale belong to {@link Kind#DECIMAL}.
 */
public record Type(
    Kind kind,
    @JsonInclude(NON_DEFAULT) int precision,
    @JsonInclude(NON_DEFAULT) int scale,
    @JsonInclude(NON_DEFAULT) boolean array) {

  public static Type of(Kind kind) {
    return new Type(kind, 0, 0, false);
  }

  /** As in Postgres, the scale may be negative or above the precision. */
  public static Type decimal(int precision, int scale) {
    return new Type(Kind.DECIMAL, precision, scale, false);
  }

  public Type toArray() {
    return new Type(kind, precision, scale, true);
  }

  public Type element() {
    return new Type(kind, precision, scale, false);
  }

  /** Whether Postgres may store a value of this type out of line (TOAST). */
  public boolean mayBeLarge() {
    return array || kind == Kind.TEXT || kind == Kind.JSON || kind == Kind.BYTES;
  }
}
