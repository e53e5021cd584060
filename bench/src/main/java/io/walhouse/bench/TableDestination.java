package io.walhouse.bench;

import io.walhouse.testkit.Comparison;

/**
 * A ClickHouse table.
 *
 * @param stored the table that is written
 * @param current the table or view that shows the source's rows
 */
record TableDestination(Arena arena, String stored, String current) implements Destination {
  @Override
  public long progress() {
    return arena.load().isBacklog()
        ? arena.load().changesUpTo(ask("SELECT max(id) FROM " + current))
        : ask("SELECT count() FROM " + stored);
  }

  @Override
  public boolean hasEnd() {
    // A copy may arrive in any order, but counting stored rows reads no data.
    return arena.load().isBacklog()
        ? ask("SELECT count() FROM " + current + " WHERE id = " + Shape.SENTINEL) > 0
        : progress() >= arena.size();
  }

  @Override
  public boolean isComplete() {
    // ClickHouse first, so that it cannot catch up unseen while Postgres counts.
    long arrived = ask("SELECT count() FROM " + current);
    return arrived == arena.source().number("SELECT count(*) FROM " + arena.table());
  }

  @Override
  public void verify() {
    Comparison.ofTables(arena.source(), arena.table(), arena.target(), current).assertEqual();
  }

  private long ask(String sql) {
    try {
      return arena.target().number(sql);
    } catch (IllegalStateException e) {
      if (String.valueOf(e.getMessage()).matches("(?s).*\\(UNKNOWN_(TABLE|DATABASE)\\).*")) {
        return 0;
      }
      throw e;
    }
  }
}
