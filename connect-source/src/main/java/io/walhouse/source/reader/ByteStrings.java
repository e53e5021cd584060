package io.walhouse.source.reader;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Values are compared as strings with one character for each byte that a server sent, so that
 * nothing is decoded on the way. No text of Postgres holds a zero byte, which is free to mark NULL.
 */
public final class ByteStrings {
  public static final String NULL = "\0";

  private ByteStrings() {}

  static String of(byte[] sent, int from, int to) {
    return new String(sent, from, to - from, ISO_8859_1);
  }

  public static String raw(String readable) {
    return new String(readable.getBytes(UTF_8), ISO_8859_1);
  }

  public static String readable(String raw) {
    return new String(raw.getBytes(ISO_8859_1), UTF_8);
  }
}
