package io.walhouse.source.catalog;

import io.walhouse.contract.DataType;
import io.walhouse.contract.text.ValueDecoder;
import java.util.List;

/**
 * A column's type, with domains resolved.
 *
 * @param layout the fields of the composite types inside it, which shape its text
 * @param labels the labels of the enums inside it, oldest first
 */
public record PostgresType(
    DataType type, boolean money, char delimiter, String layout, List<String> labels) {

  public ValueDecoder decoder() {
    return ValueDecoder.of(type, money, delimiter);
  }
}
