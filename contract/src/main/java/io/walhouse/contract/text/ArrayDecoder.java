package io.walhouse.contract.text;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.walhouse.contract.DataType;
import io.walhouse.contract.Verbatim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Arrays of one dimension that start at 1. Any other stays text, for {@link PostgresArray}. */
final class ArrayDecoder implements ValueDecoder {
  private static final byte[] NULL = "NULL".getBytes(US_ASCII);

  private final ValueDecoder element;
  private final char delimiter;
  private final boolean money;
  private final int scale;

  ArrayDecoder(DataType type, boolean money, char delimiter) {
    element = ValueDecoder.of(type.element(), money, delimiter);
    scale = type.scale();
    this.money = money;
    this.delimiter = delimiter;
  }

  @Override
  public Object decode(byte[] text, int from, int to) {
    ScalarDecoding.require(to - from >= 2 && text[to - 1] == '}', "array");
    ScalarDecoding.require(text[from] == '[' || text[from] == '{', "array");
    if (text[from] == '[' || text[from + 1] == '{') {
      String array = ScalarDecoding.string(text, from, to);
      return new Verbatim(money ? NumberDecoding.withPlainAmounts(array, scale) : array);
    }
    return flat(text, from, to);
  }

  /** Reads the text from an opening brace to its closing one. */
  List<?> nested(byte[] text, int from, int to, int dimensions) {
    if (dimensions == 1) {
      return flat(text, from, to);
    }
    List<Object> parts = new ArrayList<>();
    for (int at = from + 1; at < to; ) {
      int end = endOfPart(text, at, to);
      parts.add(nested(text, at, end, dimensions - 1));
      at = end + 1;
    }
    return parts;
  }

  private static int endOfPart(byte[] text, int from, int to) {
    ScalarDecoding.require(text[from] == '{', "array");
    int at = from + 1;
    boolean quoted = false;
    for (int depth = 1; depth > 0; at++) {
      ScalarDecoding.require(at < to, "array");
      switch (text[at]) {
        case '\\' -> at++;
        case '"' -> quoted = !quoted;
        case '{' -> depth += quoted ? 0 : 1;
        case '}' -> depth -= quoted ? 0 : 1;
        default -> {}
      }
    }
    return at;
  }

  private List<@Nullable Object> flat(byte[] text, int from, int to) {
    List<@Nullable Object> items = new ArrayList<>();
    int end = to - 1;
    for (int at = from + 1; at < end; at++) {
      at = text[at] == '"' ? quoted(text, at + 1, end, items) : bare(text, at, end, items);
      ScalarDecoding.require(at == end || (text[at] == delimiter && at + 1 < end), "array");
    }
    return items;
  }

  private int bare(byte[] text, int from, int end, List<@Nullable Object> items) {
    int to = from;
    while (to < end && text[to] != delimiter) {
      byte next = text[to++];
      ScalarDecoding.require(next != '"' && next != '\\' && next != '{' && next != '}', "array");
    }
    ScalarDecoding.require(to > from, "array");
    items.add(
        Arrays.equals(text, from, to, NULL, 0, NULL.length)
            ? null
            : element.decode(text, from, to));
    return to;
  }

  private int quoted(byte[] text, int from, int end, List<@Nullable Object> items) {
    int to = from;
    int escapes = 0;
    for (; to < end && text[to] != '"'; to++) {
      if (text[to] == '\\') {
        escapes++;
        to++;
      }
    }
    ScalarDecoding.require(to < end, "array");
    if (escapes == 0) {
      items.add(element.decode(text, from, to));
    } else {
      byte[] plain = new byte[to - from - escapes];
      for (int read = from, write = 0; write < plain.length; read++, write++) {
        plain[write] = text[read] == '\\' ? text[++read] : text[read];
      }
      items.add(element.decode(plain, 0, plain.length));
    }
    return to + 1;
  }
}
