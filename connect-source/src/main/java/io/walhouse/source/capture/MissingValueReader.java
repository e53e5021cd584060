package io.walhouse.source.capture;

import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.RowTooLargeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Reads the values that the WAL lacks from Postgres, with one query for each table. All tables wait
 * for that query. So if it fails, or its table stays locked, its rows are left to a backfill, which
 * holds the table if it fails too.
 */
final class MissingValueReader implements IncompleteRow.Resolver {
  private static final long MAX_BYTES = 16 << 20;

  /**
   * The next poll tries a locked table again. This pause keeps it from doing so in a tight loop.
   */
  private static final int LOCKED_PAUSE_MILLIS = 100;

  /** Most locks are short, so the stream waits this long for them, once in each period. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final Duration PATIENCE_PERIOD = Duration.ofSeconds(10);

  /** After a failure, the table's rows are given up without a query for this long. */
  private static final Duration REST = Duration.ofSeconds(2);

  private final TableReader reader;
  private final StreamState streamState;
  private final Map<Long, Instant> restingUntil = new HashMap<>();
  private Instant waitingSince = Instant.EPOCH;

  MissingValueReader(TableReader reader, StreamState streamState) {
    this.reader = reader;
    this.streamState = streamState;
  }

  @Override
  public boolean run(List<IncompleteRow> rows, Consumer<UnreadRows> unreadable)
      throws InterruptedException {
    Map<IncompleteRow.Subject, List<IncompleteRow>> byQuery = new LinkedHashMap<>();
    rows.forEach(row -> byQuery.computeIfAbsent(row.subject, any -> new ArrayList<>()).add(row));
    reader.session().awaitVisible(streamState.unseenXids());
    restingUntil.values().removeIf(Instant.now()::isAfter);
    long budget = MAX_BYTES;
    boolean readTable = false;
    for (Map.Entry<IncompleteRow.Subject, List<IncompleteRow>> query : byQuery.entrySet()) {
      IncompleteRow.Subject subject = query.getKey();
      long table = subject.captured().table().oid();
      boolean byKey = true;
      try {
        if (!subject.readsTable() || !restingUntil.containsKey(table)) {
          budget = new MissingValueQuery(subject, query.getValue()).run(reader, budget);
          readTable |= !subject.evaluates();
          if (budget < 0) {
            break;
          }
        }
      } catch (LockConflictException e) {
        if (isPatient()) {
          Thread.sleep(LOCKED_PAUSE_MILLIS);
          break;
        }
        restingUntil.put(table, Instant.now().plus(REST));
      } catch (RowTooLargeException | UnreadableValueException e) {
        restingUntil.put(table, Instant.now().plus(REST));
      } catch (PostgresException e) {
        requireOfOneTable(e, subject);
        // A key may no longer be valid for its type.
        byKey = !e.isBadValue() || e.isUndecodable();
        restingUntil.put(table, Instant.now().plus(REST));
      }
      giveUpOpen(subject.captured(), query.getValue(), byKey, unreadable);
    }
    return readTable;
  }

  private boolean isPatient() {
    Instant now = Instant.now();
    if (now.isAfter(waitingSince.plus(PATIENCE_PERIOD))) {
      waitingSince = now;
    }
    return now.isBefore(waitingSince.plus(PATIENCE));
  }

  /** No backfill brings a history the generated values that the user may not compute. */
  private static void requireOfOneTable(PostgresException e, IncompleteRow.Subject subject) {
    if (e.isTransient()
        || (!subject.readsTable()
            && e.is(PostgresException.NO_PRIVILEGE)
            && subject.isInHistory())) {
      throw e;
    }
  }

  private static void giveUpOpen(
      CapturedTable captured,
      List<IncompleteRow> rows,
      boolean byKey,
      Consumer<UnreadRows> unreadable) {
    List<IncompleteRow> open =
        rows.stream().filter(row -> row.outcome == IncompleteRow.Outcome.OPEN).toList();
    if (!open.isEmpty()) {
      open.forEach(row -> row.outcome = IncompleteRow.Outcome.GONE);
      List<List<String>> keys = open.stream().map(row -> row.key).toList();
      unreadable.accept(
          new UnreadRows(
              captured, byKey && keys.stream().noneMatch(List::isEmpty) ? keys : List.of()));
    }
  }
}
