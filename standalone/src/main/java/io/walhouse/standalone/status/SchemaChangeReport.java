package io.walhouse.standalone.status;

import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.host.SinkStatus;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A schema change in the status' JSON.
 *
 * @param table the destination
 * @param summary what was done, in one sentence
 * @param text the SQL of all its statements
 */
record SchemaChangeReport(long time, String table, String summary, String text) {
  private static final long SAME_CHANGE_MILLIS = 60_000;

  /**
   * One for each change, latest first. The statements of a change have the same summary, and its
   * view follows them.
   */
  static List<SchemaChangeReport> of(List<SinkStatus.Notice> oldestFirst) {
    List<SchemaChangeReport> reports = new ArrayList<>();
    Map<String, Integer> unfinished = new HashMap<>();
    for (SinkStatus.Notice notice : oldestFirst) {
      DdlChange change = notice.change();
      if (change == null) {
        continue;
      }
      boolean isView = change.kind() == DdlChange.Kind.REPLACE_VIEW;
      Integer open = unfinished.get(notice.destination());
      if (open != null
          && notice.timeMillis() - reports.get(open).time < SAME_CHANGE_MILLIS
          && (isView || reports.get(open).summary.equals(change.summary()))) {
        reports.set(open, reports.get(open).with(change));
      } else {
        unfinished.put(notice.destination(), reports.size());
        reports.add(
            new SchemaChangeReport(
                notice.timeMillis(), notice.destination(), change.summary(), change.sql()));
      }
      if (isView) {
        unfinished.remove(notice.destination());
      }
    }
    Collections.reverse(reports);
    return reports;
  }

  private SchemaChangeReport with(DdlChange next) {
    return new SchemaChangeReport(time, table, summary, text + ";\n" + next.sql());
  }
}
