package io.walhouse.contract.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.DataType;
import io.walhouse.contract.Verbatim;
import java.util.List;

/**
 * An array of any form.
 *
 * @param items its elements, in lists that are nested as deep as it has dimensions
 * @param startsAtOne whether every dimension does
 */
public record PostgresArray(List<?> items, int dimensions, boolean startsAtOne) {
  /**
   * Reads the value of an array column: a list, or a {@link Verbatim}. Malformed text throws an
   * {@link IllegalArgumentException}.
   */
  public static PostgresArray of(DataType type, Object value) {
    if (!(value instanceof Verbatim verbatim)) {
      return new PostgresArray((List<?>) value, 1, true);
    }
    byte[] text = verbatim.text().getBytes(UTF_8);
    int start = verbatim.text().indexOf('{');
    ScalarDecoding.require(start >= 0 && text[text.length - 1] == '}', "array");
    int dimensions = 1;
    while (text[start + dimensions] == '{') {
      dimensions++;
    }
    var decoder = new ArrayDecoder(type, false, type.elementDelimiter());
    return new PostgresArray(
        decoder.nested(text, start, text.length, dimensions), dimensions, start == 0);
  }
}
