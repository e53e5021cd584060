package io.walhouse.source.reader;

import org.jspecify.annotations.Nullable;

/** The values of an integer column above {@code after}, up to {@code last}. Null is an open end. */
public record KeyRange(@Nullable Long after, @Nullable Long last) {
  public static final KeyRange ALL = new KeyRange(null, null);

  /** The range of the same width after this one. Null if this is open, or that would overflow. */
  public @Nullable KeyRange next() {
    return after == null || last == null || last + (last - after) <= last || last - after <= 0
        ? null
        : new KeyRange(last, last + (last - after));
  }

  /** Reads the same in the SQL of both servers. */
  public String condition(String column) {
    return (after == null ? "1 = 1" : column + " > " + after)
        + (last == null ? "" : " AND " + column + " <= " + last);
  }
}
