package io.walhouse.source.backfill;

import io.walhouse.source.capture.Capture;
import io.walhouse.source.capture.Captures;
import io.walhouse.source.capture.Ledger;
import io.walhouse.source.catalog.OutdatedException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.catalog.YieldException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.state.Job;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes keys out of the jobs that were stored before their table's key was known to be hidden. */
public record Concealment(Ledger ledger, Captures captures, TableReader reader) {

  public void apply() {
    for (Job job : ledger.state().jobs().all()) {
      Capture capture = captures.get(job.table());
      if (capture != null && !capture.print().hidesKey()) {
        continue;
      }
      Job.Progress progress = job.progress();
      if (capture != null && !job.keys().isEmpty()) {
        ledger.set(
            ledger.state().with(ledger.state().jobs().request(job.table(), capture.print(), 0)));
      } else if (!progress.cursor().isEmpty()) {
        String bookmark =
            capture != null && job.status().isActive()
                ? bookmark(capture, progress.cursor())
                : null;
        Job.Progress hidden =
            new Job.Progress(
                progress.marker(), List.of(), bookmark, progress.processed(), progress.total());
        ledger.update(job.id(), old -> old.with(old.status(), hidden, old.error()));
      }
    }
  }

  private @Nullable String bookmark(Capture capture, List<String> cursor) {
    try {
      return reader.<@Nullable String>read(
          capture.table(), session -> Bookmark.at(session, capture.table(), cursor));
    } catch (YieldException | OutdatedException | PostgresException e) {
      return null; // The copy then starts from the top.
    }
  }
}
