package io.walhouse.source.value;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Arrays of one dimension that start at 1. Any other array stays text. */
final class ArrayDecoder implements ValueDecoder {
  private static final byte[] NULL = "NULL".getBytes(US_ASCII);

  private final ValueDecoder element;
  private final char delimiter;

  ArrayDecoder(ValueDecoder element, char delimiter) {
    this.element = element;
    this.delimiter = delimiter;
  }

  @Override
  public Object decode(byte[] text, int from, int to) {
    ScalarDecoding.require(to - from >= 2 && text[to - 1] == '}', "array");
    ScalarDecoding.require(text[from] == '[' || text[from] == '{', "array");
    if (text[from] == '[' || text[from + 1] == '{') {
      return ScalarDecoding.verbatim(text, from, to);
    }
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
