package io.walhouse.source.backfill;

import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.capture.SchemaTracker;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.StaleCatalogException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.state.BackfillJob;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Takes keys out of the jobs that were stored before their table's key was known to be hidden. */
public record CursorRedaction(
    StreamState streamState, SchemaTracker schemaTracker, TableReader reader) {

  public void apply() {
    for (BackfillJob job : streamState.state().jobs().all()) {
      CapturedTable captured = schemaTracker.get(job.table());
      if (captured != null && !captured.fingerprint().hidesKey()) {
        continue;
      }
      BackfillJob.Progress progress = job.progress();
      if (captured != null && !job.keys().isEmpty()) {
        streamState.set(
            streamState
                .state()
                .with(streamState.state().jobs().request(job.table(), captured.fingerprint(), 0)));
      } else if (!progress.cursor().isEmpty()) {
        String bookmark =
            captured != null && job.status().isActive()
                ? bookmark(captured, progress.cursor())
                : null;
        BackfillJob.Progress hidden =
            new BackfillJob.Progress(
                progress.marker(), List.of(), bookmark, progress.processed(), progress.total());
        streamState.update(job.id(), old -> old.with(old.status(), hidden, old.error()));
      }
    }
  }

  private @Nullable String bookmark(CapturedTable captured, List<String> cursor) {
    try {
      AtomicReference<String> found = new AtomicReference<>();
      TableReader.Reads reads = reader.reads();
      CtidCursor.find(reader, reads, captured.table(), cursor, found::set);
      reads.run();
      return found.get();
    } catch (LockConflictException | StaleCatalogException | PostgresException e) {
      return null; // The backfill then starts from the top.
    }
  }
}
