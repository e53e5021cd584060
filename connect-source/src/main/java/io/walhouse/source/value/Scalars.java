package io.walhouse.source.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Slice;
import io.walhouse.contract.Verbatim;
import java.util.HexFormat;
import java.util.UUID;

/** Booleans, UUIDs and bytea, and what all decoders share. */
final class Scalars {
  private Scalars() {}

  static Boolean bool(byte[] text, int from, int to) {
    require(to - from == 1 && (text[from] == 't' || text[from] == 'f'), "boolean");
    return text[from] == 't';
  }

  static UUID uuid(byte[] text, int at, int to) {
    require(
        to - at == 36
            && text[at + 8] == '-'
            && text[at + 13] == '-'
            && text[at + 18] == '-'
            && text[at + 23] == '-',
        "uuid");
    return new UUID(
        hex(text, at, 8) << 32 | hex(text, at + 9, 4) << 16 | hex(text, at + 14, 4),
        hex(text, at + 19, 4) << 48 | hex(text, at + 24, 12));
  }

  static Slice bytes(byte[] text, int from, int to) {
    require(
        to - from >= 2 && (to - from) % 2 == 0 && text[from] == '\\' && text[from + 1] == 'x',
        "bytea");
    byte[] bytes = new byte[(to - from) / 2 - 1];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) hex(text, from + 2 + 2 * i, 2);
    }
    return Slice.of(bytes);
  }

  private static long hex(byte[] text, int from, int digits) {
    long value = 0;
    for (int i = from; i < from + digits; i++) {
      value = value << 4 | HexFormat.fromHexDigit(text[i]);
    }
    return value;
  }

  static String string(byte[] text, int from, int to) {
    return new String(text, from, to - from, UTF_8);
  }

  static Verbatim verbatim(byte[] text, int from, int to) {
    return new Verbatim(string(text, from, to));
  }

  static void require(boolean wellFormed, String type) {
    if (!wellFormed) {
      throw new IllegalArgumentException("malformed " + type);
    }
  }
}
