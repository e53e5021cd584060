package io.walhouse.source.postgres;

import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/** WAL positions as Postgres writes them, such as {@code 16/B374D848}. */
public final class Lsn {
  private Lsn() {}

  public static long parse(@Nullable String text) {
    return text == null ? 0 : LogSequenceNumber.valueOf(text).asLong();
  }

  public static String format(long lsn) {
    return LogSequenceNumber.valueOf(lsn).asString();
  }
}
