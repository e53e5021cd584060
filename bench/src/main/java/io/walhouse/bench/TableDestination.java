package io.walhouse.bench;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;

/** Tables of ClickHouse. The first is the one that gets the sentinel. */
final class TableDestination implements Destination {
  private final Arena arena;
  private final Load load;
  private final List<Copy> copies;
  private final Copy first;
  private final String sentinel;
  private final long rows;

  /** Reads Postgres now, so that this does not fall into the timed work. */
  TableDestination(Arena arena, List<Copy> copies) {
    this.arena = arena;
    this.copies = copies;
    load = arena.work().load();
    first = copies.get(0);
    sentinel = load.isBacklog() ? arena.work().shape().sentinel(arena.source()) : "";
    rows = arena.source().number(count(Copy::source));
  }

  @Override
  public long progress() {
    return load.isBacklog()
        ? load.changesUpTo(ask("SELECT max(id) FROM " + first.current()))
        : ask(count(Copy::stored));
  }

  @Override
  public boolean hasEnd() {
    // A copy may arrive in any order, but counting stored rows reads no data.
    return load.isBacklog()
        ? ask("SELECT count() FROM " + first.current() + " WHERE " + sentinel) > 0
        : progress() >= rows;
  }

  @Override
  public boolean isComplete() {
    // Reading hundreds of views takes seconds, so it waits until enough rows are stored.
    String stored =
        "SELECT sum(rows) FROM system.parts WHERE active AND database != 'system' AND NOT startsWith(table, '_')";
    return ask(stored) >= rows && ask(count(Copy::current)) == rows;
  }

  @Override
  public void verify() {
    copies.forEach(copy -> copy.comparison(arena).assertEqual());
  }

  /** SQL for either server. */
  private String count(Function<Copy, String> table) {
    return copies.stream()
        .map(copy -> "SELECT count(*) AS n FROM " + table.apply(copy))
        .collect(joining(" UNION ALL ", "SELECT sum(n) FROM (", ") counts"));
  }

  private long ask(String sql) {
    try {
      return arena.target().number(sql);
    } catch (IllegalStateException e) {
      if (String.valueOf(e.getMessage())
          .matches("(?s).*\\(UNKNOWN_(TABLE|DATABASE|IDENTIFIER)\\).*")) {
        return 0;
      }
      throw e;
    }
  }
}
