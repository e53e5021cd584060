package io.walhouse.source.capture;

import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.RowTooLargeException;
import io.walhouse.source.postgres.WalMarker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Reads the values that the WAL lacks from Postgres, with one query for each table and one round
 * trip for all. All tables wait for those queries. So if one fails, or its table stays locked, its
 * rows are left to a backfill, which holds the table if it fails too.
 */
final class MissingValueReader implements IncompleteRow.Resolver {
  private static final long MAX_BYTES = 16 << 20;

  /** Cutting a query short costs its connection, so fewer bytes are asked for than may be read. */
  private static final long PLANNED_BYTES = 14 << 20;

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

  /** The average size of a row, as each table's last query found it. */
  private final Map<Long, Long> rowBytes = new HashMap<>();

  private final PostgresWalMarkers markers;

  /** Whether rows may have been read that no marker has followed. */
  private boolean unflushed;

  MissingValueReader(TableReader reader, StreamState streamState, PostgresWalMarkers markers) {
    this.reader = reader;
    this.streamState = streamState;
    this.markers = markers;
  }

  @Override
  public boolean run(List<IncompleteRow> rows, Consumer<UnreadRows> unreadable)
      throws InterruptedException {
    restingUntil.values().removeIf(Instant.now()::isAfter);
    unflushed = false;
    List<MissingValueQuery> all = plan(rows);
    all.stream().filter(this::isResting).forEach(query -> giveUp(query, true, unreadable));
    List<MissingValueQuery> queries = all.stream().filter(query -> !isResting(query)).toList();
    MissingValueQuery.Budget budget = new MissingValueQuery.Budget(MAX_BYTES);
    if (queries.size() > 1) {
      try {
        read(queries, budget);
      } catch (LockConflictException
          | RowTooLargeException
          | UnreadableValueException
          | PostgresException e) {
        // Reading the rest one by one shows which table is at fault.
      }
    }
    for (MissingValueQuery query : queries) {
      if (budget.isSpent()
          || (!query.openRows().isEmpty() && !readAlone(query, budget, unreadable))) {
        break;
      }
    }
    queries.stream()
        .filter(query -> !query.subject().evaluates())
        .forEach(query -> rowBytes.put(table(query.subject()), query.rowBytes()));
    return unflushed;
  }

  /** Queries for the first rows, as many as are likely to fit into memory. */
  private List<MissingValueQuery> plan(List<IncompleteRow> rows) {
    Map<IncompleteRow.Subject, List<IncompleteRow>> bySubject = new LinkedHashMap<>();
    Map<Long, Set<List<String>>> keys = new HashMap<>();
    long bytes = 0;
    for (IncompleteRow row : rows) {
      long table = table(row.subject);
      if (!row.subject.evaluates()
          && keys.computeIfAbsent(table, any -> new HashSet<>()).add(row.inputs)) {
        bytes += rowBytes.getOrDefault(table, 0L);
      }
      if (bytes > PLANNED_BYTES && row.index > rows.get(0).index) {
        break;
      }
      bySubject.computeIfAbsent(row.subject, any -> new ArrayList<>()).add(row);
    }
    return bySubject.entrySet().stream()
        .map(query -> new MissingValueQuery(query.getKey(), query.getValue()))
        .toList();
  }

  /** The marker that makes the rows durable takes the same round trip. */
  private void read(List<MissingValueQuery> queries, MissingValueQuery.Budget budget) {
    TableReader.Reads reads = reader.reads(streamState.unseenXids());
    queries.forEach(query -> query.addTo(reads, reader, budget));
    List<WalMarker> written = new ArrayList<>();
    unflushed |= queries.stream().anyMatch(query -> !query.subject().evaluates());
    if (unflushed) {
      reads.markAfter(markers.durableLsn(), written::add);
    }
    try {
      reads.run();
    } catch (MissingValueQuery.BudgetSpentException e) {
      return; // The next poll reads the rest.
    }
    written.forEach(markers::confirm);
    unflushed = false;
  }

  /** Returns false if the table is locked, and worth waiting for. */
  private boolean readAlone(
      MissingValueQuery query, MissingValueQuery.Budget budget, Consumer<UnreadRows> unreadable)
      throws InterruptedException {
    boolean byKey = true;
    try {
      read(List.of(query), budget);
      return true;
    } catch (LockConflictException e) {
      if (isPatient()) {
        Thread.sleep(LOCKED_PAUSE_MILLIS);
        return false;
      }
    } catch (RowTooLargeException | UnreadableValueException e) {
      // The backfill names the row.
    } catch (PostgresException e) {
      requireOfOneTable(e, query.subject());
      // A key may no longer be valid for its type.
      byKey = !e.isBadValue() || e.isUndecodable();
    }
    restingUntil.put(table(query.subject()), Instant.now().plus(REST));
    giveUp(query, byKey, unreadable);
    return true;
  }

  private boolean isResting(MissingValueQuery query) {
    return query.subject().readsTable() && restingUntil.containsKey(table(query.subject()));
  }

  private static long table(IncompleteRow.Subject subject) {
    return subject.captured().table().oid();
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

  private static void giveUp(
      MissingValueQuery query, boolean byKey, Consumer<UnreadRows> unreadable) {
    CapturedTable captured = query.subject().captured();
    List<IncompleteRow> open = query.openRows();
    if (!open.isEmpty()) {
      open.forEach(row -> row.outcome = IncompleteRow.Outcome.GONE);
      List<List<String>> keys = open.stream().map(row -> row.key).toList();
      unreadable.accept(
          new UnreadRows(
              captured, byKey && keys.stream().noneMatch(List::isEmpty) ? keys : List.of()));
    }
  }
}
