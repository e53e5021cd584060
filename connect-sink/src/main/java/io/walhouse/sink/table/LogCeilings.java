package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.quote;

import io.walhouse.contract.Version;
import io.walhouse.sink.client.ClickHouse;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * For each source of a log, a version above which the log has no change. Rows below it may be a
 * replay.
 */
public final class LogCeilings {
  private final ClickHouse server;
  private final Map<String, Version> ceilings = new ConcurrentHashMap<>();

  LogCeilings(ClickHouse server) {
    this.server = server;
  }

  /** Whether the log may have some of these changes. From now on it may have all of them. */
  public boolean mayHave(Layout layout, Version first, Version last) {
    Table.Slot sequence = layout.storage().sequence();
    if (layout.storage().mode() != Mode.LOG || sequence == null) {
      return false;
    }
    Version ceiling = ceilings.get(layout.source());
    if (ceiling == null) {
      String table = layout.table().name().quoted();
      server.awaitInserts(table);
      ceiling =
          Version.parse(
              server
                  .query(
                      "SELECT ifNull(max(%s), 0) FROM %s WHERE %s"
                          .formatted(quote(sequence.name()), table, layout.ofSource("1")))
                  .get(0)
                  .get(0));
    }
    ceilings.put(layout.source(), ceiling.isBefore(last) ? last : ceiling);
    return !ceiling.isBefore(first);
  }

  /** For when another task may write to the log. */
  void forget() {
    ceilings.clear();
  }
}
