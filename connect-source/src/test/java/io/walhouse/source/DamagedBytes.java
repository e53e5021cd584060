package io.walhouse.source;

import java.io.ByteArrayOutputStream;
import java.util.Random;

/** Garbles the input of a parser. */
public final class DamagedBytes {
  private static final String LIKELY = "0123456789-+.:eEfd ,{}\"\\\t\nNKOtnu\0";

  private DamagedBytes() {}

  /** Cuts off its end, or replaces, inserts or removes one byte. */
  public static byte[] to(byte[] bytes, long seed) {
    Random random = new Random(seed);
    int at = random.nextInt(bytes.length + 1);
    int kind = random.nextInt(4);
    var out = new ByteArrayOutputStream();
    out.write(bytes, 0, at);
    if (kind == 1 || kind == 2) {
      out.write(
          random.nextBoolean() ? random.nextInt() : LIKELY.charAt(random.nextInt(LIKELY.length())));
    }
    int rest = kind == 0 ? bytes.length : Math.min(kind == 2 ? at : at + 1, bytes.length);
    out.write(bytes, rest, bytes.length - rest);
    return out.toByteArray();
  }
}
