package io.walhouse.contract.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Verbatim;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.UUID;

/** Booleans, UUIDs and bytea, and what all decoders share. */
final class ScalarDecoding {
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
  private static final long EACH_BYTE = 0x0101010101010101L;

  private ScalarDecoding() {}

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
        hex(text, at, at + 4) << 32 | hex(text, at + 9, at + 14),
        hex(text, at + 19, at + 24) << 32 | hex(text, at + 28, at + 32));
  }

  static ByteSlice bytes(byte[] text, int from, int to) {
    require(
        to - from >= 2 && (to - from) % 2 == 0 && text[from] == '\\' && text[from + 1] == 'x',
        "bytea");
    byte[] bytes = new byte[(to - from) / 2 - 1];
    int done = 0;
    int at = from + 2;
    for (; at + 8 <= to; at += 8, done += 4) {
      INTS.set(bytes, done, (int) hex(text, at, at + 4));
    }
    for (; at < to; at += 2) {
      bytes[done++] =
          (byte) (HexFormat.fromHexDigit(text[at]) << 4 | HexFormat.fromHexDigit(text[at + 1]));
    }
    return ByteSlice.of(bytes);
  }

  /** Two runs of four lowercase hexadecimal digits, which are all read at once. */
  private static long hex(byte[] text, int high, int low) {
    long word =
        (long) (int) INTS.get(text, high) << 32 | Integer.toUnsignedLong((int) INTS.get(text, low));
    long digits = ((word & 15 * EACH_BYTE) + 9 * (word >>> 6 & EACH_BYTE)) & 15 * EACH_BYTE;
    long letters = (digits + 6 * EACH_BYTE) >>> 4 & EACH_BYTE;
    require(word == digits + '0' * EACH_BYTE + ('a' - '0' - 10) * letters, "hexadecimal");
    long pairs = (digits | digits >>> 4) & 0x00FF00FF00FF00FFL;
    long fours = (pairs | pairs >>> 8) & 0x0000FFFF0000FFFFL;
    return (fours | fours >>> 16) & 0xFFFFFFFFL;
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
