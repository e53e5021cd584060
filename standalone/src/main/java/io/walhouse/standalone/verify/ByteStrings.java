package io.walhouse.standalone.verify;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/**
 * Values are compared as strings with one character for each byte that a server sent, so that
 * nothing is decoded on the way. No text of Postgres holds a zero byte, which is free to mark NULL.
 */
final class ByteStrings {
  static final String NULL = "\0";

  private ByteStrings() {}

  static String of(byte[] sent, int from, int to) {
    return new String(sent, from, to - from, ISO_8859_1);
  }

  static String raw(String readable) {
    return new String(readable.getBytes(UTF_8), ISO_8859_1);
  }

  static String readable(String raw) {
    return new String(raw.getBytes(ISO_8859_1), UTF_8);
  }

  /** A ClickHouse literal of exactly these bytes. */
  static String literal(String raw) {
    StringBuilder literal = new StringBuilder("'");
    for (int i = 0; i < raw.length(); i++) {
      char c = raw.charAt(i);
      if (c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '{') {
        literal.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
      } else {
        literal.append(c);
      }
    }
    return literal.append('\'').toString();
  }

  /** 64 bits that tell values apart. They need not withstand somebody who looks for collisions. */
  static long digest(String... values) {
    long digest = 0;
    for (String value : values) {
      int length = value.length();
      int i = 0;
      for (; i + 4 <= length; i += 4) {
        digest =
            mix(
                digest,
                value.charAt(i)
                    | value.charAt(i + 1) << 8
                    | value.charAt(i + 2) << 16
                    | (long) value.charAt(i + 3) << 24);
      }
      long rest = length + 1L;
      for (; i < length; i++) {
        rest = rest << 8 | value.charAt(i);
      }
      digest = mix(digest, rest);
    }
    return mix(mix(digest, 0), 0);
  }

  private static long mix(long digest, long word) {
    long product = (digest ^ word) * 0x9E3779B97F4A7C15L;
    return product ^ product >>> 29;
  }
}
