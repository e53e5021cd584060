package io.walhouse.source.value;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches bytes eight at a time. */
final class Scan {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  private Scan() {}

  /** The position of the next tab, newline or backslash. A line of COPY ends in a newline. */
  static int toCopySpecial(byte[] line, int from) {
    int at = from;
    for (; at + 8 <= line.length; at += 8) {
      long word = (long) LONGS.get(line, at);
      long found = find(word, '\t') | find(word, '\n') | find(word, '\\');
      if (found != 0) {
        return at + (Long.numberOfTrailingZeros(found) >>> 3);
      }
    }
    while (line[at] != '\t' && line[at] != '\n' && line[at] != '\\') {
      at++;
    }
    return at;
  }

  /** Its lowest set bit lies in the first byte that equals {@code wanted}. */
  private static long find(long word, char wanted) {
    long difference = word ^ (ONES * wanted);
    return (difference - ONES) & ~difference & (ONES << 7);
  }
}
