package io.walhouse.bench.workload;

import io.walhouse.testkit.PostgresDatabase;
import java.util.Locale;

/**
 * How the timed rows are written, as {@code --loads} names it. The procedures are in {@code
 * loads.sql}.
 */
public enum WritePattern {
  /** A backlog of inserts, 1,000 to a transaction. */
  BULK(1),
  /** A backlog of transactions with two inserts, an update and a delete. */
  OLTP(2),
  /** A backlog of inserts, one to a transaction. */
  SINGLE(1),
  /** A backlog in which each row is inserted and then updated nine times. */
  UPDATES(10),
  /** A backlog of inserts, all in one transaction. */
  HUGE(1),
  /** The first copy of rows that exist already. */
  COPY(1);

  /** Sizes are multiples of this, so that every load writes exactly its size. */
  public static final int STEP = 1_000;

  private final int changesPerKey;

  WritePattern(int changesPerKey) {
    this.changesPerKey = changesPerKey;
  }

  public boolean isBacklog() {
    return this != COPY;
  }

  public void write(PostgresDatabase source, long size) {
    // Planning each statement anew would take most of the time.
    source.execute(
        "SET plan_cache_mode = force_generic_plan",
        "CALL %s(%d)".formatted(isBacklog() ? this : BULK, size));
  }

  /** How many changes of a backlog it takes to get to this key. */
  public long changesUpTo(long key) {
    return key * changesPerKey;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
