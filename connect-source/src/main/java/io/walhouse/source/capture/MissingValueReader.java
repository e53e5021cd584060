package io.walhouse.source.capture;

import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads the values that the WAL lacks from Postgres, with one query for each table. */
final class MissingValueReader implements IncompleteRow.Resolver {
  private static final long MAX_BYTES = 16 << 20;

  /**
   * The next poll tries a locked table again. This pause keeps it from doing so in a tight loop.
   */
  private static final int LOCKED_PAUSE_MILLIS = 100;

  private final TableReader reader;
  private final StreamState streamState;

  MissingValueReader(TableReader reader, StreamState streamState) {
    this.reader = reader;
    this.streamState = streamState;
  }

  @Override
  public boolean run(List<IncompleteRow> rows, Consumer<CapturedTable> unreadable)
      throws InterruptedException {
    Map<IncompleteRow.Subject, List<IncompleteRow>> byQuery = new LinkedHashMap<>();
    rows.forEach(row -> byQuery.computeIfAbsent(row.subject, any -> new ArrayList<>()).add(row));
    reader.session().awaitVisible(streamState.unseenXids());
    long budget = MAX_BYTES;
    boolean readTable = false;
    for (Map.Entry<IncompleteRow.Subject, List<IncompleteRow>> query : byQuery.entrySet()) {
      try {
        budget = new MissingValueQuery(query.getKey(), query.getValue()).run(reader, budget);
        readTable |= !query.getKey().evaluates();
      } catch (LockConflictException e) {
        Thread.sleep(LOCKED_PAUSE_MILLIS);
        break;
      } catch (PostgresException e) {
        if (!e.isBadValue()) {
          throw e;
        }
        query.getValue().forEach(row -> row.outcome = IncompleteRow.Outcome.GONE);
        unreadable.accept(query.getKey().captured());
      }
      if (budget < 0) {
        break;
      }
    }
    return readTable;
  }
}
