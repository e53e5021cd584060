package io.walhouse.sink.history;

import static io.walhouse.sink.client.ClickHouseSql.quote;

import io.walhouse.contract.RowVersion;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.layout.TableLayout;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * For each source of a history table, the highest version that the table may hold. Rows up to it
 * may be a replay, and need a {@link HistoryInsert}.
 */
public final class LogVersionBounds {
  private final ClickHouseClient server;
  private final Map<String, RowVersion> versionBounds = new ConcurrentHashMap<>();

  public LogVersionBounds(ClickHouseClient server) {
    this.server = server;
  }

  /** Whether the table may hold some of these changes. Also raises the bound to include them. */
  public boolean mayHave(TableLayout layout, RowVersion first, RowVersion last) {
    ClickHouseTable.Column sequence = layout.metadata().sequence();
    if (layout.metadata().mode() != TableMode.LOG || sequence == null) {
      return false;
    }
    RowVersion bound = versionBounds.get(layout.source());
    if (bound == null) {
      String table = layout.table().name().quoted();
      server.awaitInserts(table);
      bound =
          RowVersion.parse(
              server
                  .query(
                      "SELECT ifNull(max(%s), 0) FROM %s WHERE %s"
                          .formatted(quote(sequence.name()), table, layout.ofSource("1")))
                  .get(0)
                  .get(0));
    }
    versionBounds.put(layout.source(), bound.isBefore(last) ? last : bound);
    return !bound.isBefore(first);
  }

  /** For when another task may write to the log. */
  public void forget() {
    versionBounds.clear();
  }
}
