package io.walhouse.diagnostics.verify;

/** A fast hash of values. It tells them apart, but need not withstand deliberate collisions. */
final class ValueDigest {
  private ValueDigest() {}

  static long of(String... values) {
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
