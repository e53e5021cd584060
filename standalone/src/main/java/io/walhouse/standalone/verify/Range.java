package io.walhouse.standalone.verify;

import org.jspecify.annotations.Nullable;

/** The values of an integer column above {@code after}, up to {@code last}. Null is an open end. */
record Range(@Nullable Long after, @Nullable Long last) {
  static final Range ALL = new Range(null, null);

  /** Reads the same in the SQL of both servers. */
  String condition(String column) {
    return (after == null ? "1 = 1" : column + " > " + after)
        + (last == null ? "" : " AND " + column + " <= " + last);
  }
}
