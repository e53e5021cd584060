package io.walhouse.it.status;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.walhouse.testkit.Browser;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The states of the page that are slow to cause, from a made-up status. */
class PageStatesIT {
  private static final String STATUS =
      """
      {"version": "0.2.0", "time": 1800000600000, "started": 1800000000000, "state": "held",
       "lag_seconds": 0.4, "lag_bytes": 35000, "retained_wal_bytes": 660000, "rows_per_second": 20100, "dead_letters": 0,
       "held": [{"table": "public.t7", "destination": "shop.t7", "what": "Column price cannot hold NaN.", "row": "id=3",
                 "fix": "Correct the row in the source.", "since": 1800000480000, "waiting_changes": 1200}],
       "left": [{"table": "public.t9", "fix": "Give it an entry in the mapper."}],
       "mapper_problem": {"time": 0, "what": "The mapper is not JSON.", "cure": "Correct line 3."},
       "tables": [],
       "jobs": [
         {"id": 3, "source_table": "t3", "status": "running", "progress_percent": 0, "processed_rows": 0, "total_rows": 0},
         {"id": 2, "source_table": "t2", "status": "running", "progress_percent": 10, "processed_rows": 10, "total_rows": 100},
         {"id": 1, "source_table": "t1", "status": "running", "progress_percent": 50, "processed_rows": 50, "total_rows": 100}],
       "schema_changes": [{"time": 1800000500000, "table": "shop.t1", "summary": "Drop column a.", "text": "ALTER TABLE t1 DROP COLUMN a"}],
       "omitted_schema_changes": 12, "warnings": []}
      """;

  @AutoClose final StubStatusServer server = new StubStatusServer(withTables(200));
  @AutoClose final Browser browser = new Browser();
  final StatusPage page = new StatusPage(browser);

  private static ObjectNode withTables(int count) {
    ObjectNode status = (ObjectNode) MonitoredStandalone.json(STATUS);
    Map<Integer, String> states = Map.of(7, "held", 9, "left", 1, "copying");
    for (int i = 1; i <= count; i++) {
      status
          .withArray("tables")
          .addObject()
          .put("name", "shop.t" + i)
          .put("state", states.getOrDefault(i, "streaming"))
          .put("rows_per_second", i)
          .put("copied", 0)
          .put("inserted", 600 * i)
          .put("updated", 0)
          .put("deleted", 0);
    }
    return status;
  }

  @Test
  void showsWhatNeedsAPersonAndStaysStill() {
    browser.open(server.url());
    page.await(
        "#trouble > :first-child",
        "1 table held",
        "public.t7",
        "for 2 min 0 s",
        "1,200 changes waiting",
        "cannot hold NaN. (id=3)",
        "Correct the row");
    page.await("#left", "public.t9", "Give it an entry");
    page.await("#mapper", "the old one stays in force", "not JSON", "Correct line 3.");
    page.look("held-narrow", 375, false);
    page.look("held-dark", 1100, true);
    page.look("held-light", 1100, false);

    filtersAndSorts();
    keepsSqlUnfolded();
    keepsJobsAndFocusInPlace();
    forgetsAnActionsError();

    server.stop();
    page.await("#state", "unreachable");
    page.await("#pipeline", "walhouse status");
  }

  private void filtersAndSorts() {
    assertThat(tables()).hasSize(200).startsWith("shop.t7", "shop.t9", "shop.t1", "shop.t2");
    browser.click("[data-sort='Rows per second']");
    assertThat(tables()).startsWith("shop.t200", "shop.t199");
    browser.click("[data-sort='Rows per second']");
    browser.type("#filter", "T20");
    assertThat(tables()).containsExactly("shop.t20", "shop.t200");
    assertThat(browser.text("#table-count")).startsWith("2 of 200");
  }

  private void keepsSqlUnfolded() {
    assertThat(browser.text("#changes"))
        .contains("Drop column a.", "12 earlier statements")
        .doesNotContain("ALTER");
    browser.click("#changes summary");
    server.edit(
        status ->
            status
                .withArray("schema_changes")
                .insertObject(0)
                .put("time", 1800000590000L)
                .put("table", "shop.t2")
                .put("summary", "Drop column b.")
                .put("text", "ALTER TABLE t2 DROP COLUMN b"));
    assertThat(page.await("#changes", "Drop column b."))
        .contains("ALTER TABLE t1")
        .doesNotContain("ALTER TABLE t2");
    assertThat(tables()).containsExactly("shop.t20", "shop.t200");
  }

  private void keepsJobsAndFocusInPlace() {
    assertThat(page.texts(".job")).last().isEqualTo("t3 #3 queued No rows read yet Pause");
    browser.type(".job:nth-child(2) button", "\n");
    page.await(".job:nth-child(2)", "t2", "paused", "Resume");
    server.edit(status -> ((ObjectNode) status.at("/jobs/2")).put("status", "completed"));
    page.await(".job:first-child", "t1", "completed");
    assertThat(browser.script("return document.activeElement.ariaLabel").asText())
        .isEqualTo("Resume t2");
  }

  private void forgetsAnActionsError() {
    server.refuseActions("The source is held up.");
    server.edit(status -> status.put("state", "waiting"));
    browser.click(".job:nth-child(2) button");
    page.await("#job-error", "Resume t2 failed. The source is held up.");
    server.edit(status -> status.put("state", "copying"));
    page.await("#state", "copying");
    assertThat(browser.text("#job-error")).isEmpty();
  }

  private List<String> tables() {
    return page.texts("#tables td:first-child");
  }
}
