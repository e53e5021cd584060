package io.walhouse.it.model;

import io.walhouse.testkit.ClickHouseDatabase;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/** Queries the views all the time, and throws when one shows what Postgres never had. */
final class ViewChecker {
  private final ClickHouseDatabase clickHouse;
  private final EventLog events;
  private final AtomicInteger outageEdges = new AtomicInteger();
  private volatile List<View> views = List.of();

  /** One database's rows in a view. */
  record View(RandomApplication application, ModelTable table) {
    String rows() {
      return table.name()
          + "_current"
          + (ModelTable.SHARED.contains(table)
              ? " WHERE home = '" + application.postgres.name() + "'"
              : " WHERE 1");
    }

    boolean wasTruncated() {
      return application.truncated().contains(table.name());
    }
  }

  ViewChecker(ClickHouseDatabase clickHouse, EventLog events) {
    this.clickHouse = clickHouse;
    this.events = events;
  }

  /** Views that have just been found equal to Postgres. */
  void watch(List<View> equal) {
    equal.forEach(view -> view.application().truncated().clear());
    views = equal;
  }

  /** Queries may fail meanwhile. */
  void excuse(Runnable outage) {
    outageEdges.incrementAndGet();
    outage.run();
    outageEdges.incrementAndGet();
  }

  void read(Random random) {
    View view = WorkloadThreads.pick(random, views);
    int edges = outageEdges.get();
    try {
      checkRows(view);
      checkAddedColumns(view);
      events.count("reads");
    } catch (IllegalStateException e) {
      if (!(e.getCause() instanceof InterruptedException)
          && edges % 2 == 0
          && edges == outageEdges.get()) {
        throw fault(view, "an error", e.getMessage());
      }
    }
  }

  private void checkRows(View view) {
    ModelTable table = view.table();
    boolean keyless = table.key().isEmpty();
    boolean truncated = view.wasTruncated();
    List<String> found =
        clickHouse
            .query(
                """
    SELECT arraySlice(groupArrayIf(rows, copies > %d), 1, 5), arraySlice(groupArrayIf(rows, NOT sound), 1, 5),
           uniqExactIf(any_id, any_id < 0)
    FROM (SELECT count() AS copies, min(%s) AS sound, any(id) AS any_id,
                 concat('id=', toString(any_id), ' n=', toString(groupArray(n))) AS rows
          FROM %s GROUP BY %s)
    """
                    .formatted(
                        keyless ? 2 : 1,
                        table.isSealed(),
                        view.rows(),
                        keyless ? "tag" : table.key()))
            .get(0);
    if (!found.get(0).equals("[]")) {
      throw fault(view, "doubled rows", found.get(0));
    }
    if (!found.get(1).equals("[]")) {
      throw fault(view, "rows that Postgres never had", found.get(1));
    }
    if (Integer.parseInt(found.get(2)) != ModelTable.ANCHORS
        && !truncated
        && !view.wasTruncated()) {
      throw fault(view, "too few rows", found.get(2) + " of those with a negative id");
    }
  }

  /** These come and go, so a query for them may fail. */
  private void checkAddedColumns(View view) {
    List<List<String>> values;
    try {
      values =
          clickHouse.query(
              "SELECT DISTINCT 'x', COLUMNS('^x[0-9]$'), 'y', COLUMNS('^y$') FROM " + view.rows());
    } catch (IllegalStateException gone) {
      return;
    }
    for (List<String> row : values) {
      if (row.contains("0") || row.contains("") || row.get(row.size() - 1) == null) {
        throw fault(view, "a made-up value in an added column", row.toString());
      }
    }
  }

  private AssertionError fault(View view, String what, String details) {
    String text = "A reader of " + view.rows() + " saw " + what + ": " + details;
    events.note("faults", text);
    return new AssertionError(text);
  }
}
