package io.walhouse.transforms.script;

import io.walhouse.contract.DataType;

/**
 * Stands in for a value that its column's Java class cannot hold, such as a numeric NaN, an
 * infinite date or an array of two dimensions. A script may return it as it is.
 *
 * @param text Postgres' own text for the value
 */
public record SpecialValue(DataType type, String text) {
  @Override
  public String toString() {
    return text;
  }
}
