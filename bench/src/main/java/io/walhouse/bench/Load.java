package io.walhouse.bench;

import io.walhouse.testkit.PostgresDatabase;
import java.util.Locale;

/** The work that is timed. */
enum Load {
  /** A backlog of inserts, 1,000 to a transaction. */
  BULK("bulk", 1),
  /** A backlog of transactions with two inserts, an update and a delete. */
  OLTP("oltp", 2),
  /** The first copy of rows that exist already. */
  COPY("bulk", 1);

  /** Sizes are multiples of this, so that every load writes exactly its size. */
  static final int STEP = 1_000;

  private final String procedure;
  private final int changesPerKey;

  Load(String procedure, int changesPerKey) {
    this.procedure = procedure;
    this.changesPerKey = changesPerKey;
  }

  boolean isBacklog() {
    return this != COPY;
  }

  void write(PostgresDatabase source, long size) {
    source.execute("CALL %s(%d)".formatted(procedure, size));
  }

  /** How many changes of a backlog it takes to get to this key. */
  long changesUpTo(long key) {
    return key * changesPerKey;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
