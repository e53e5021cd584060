package io.walhouse.source.catalog;

import io.walhouse.contract.Type;
import io.walhouse.source.value.Decoder;
import java.util.List;

/**
 * A column's type, with domains resolved.
 *
 * @param layout the fields of the composite types inside it, which shape its text
 * @param labels those of the enums inside it, oldest first
 */
public record ValueType(
    Type type, boolean money, char delimiter, String layout, List<String> labels) {

  public Decoder decoder() {
    return Decoder.of(type, money, delimiter);
  }
}
