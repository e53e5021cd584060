package io.walhouse.sink.table;

import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Notices that someone else has emptied one of our tables. Parts are numbered as they are inserted,
 * and a merged part keeps its lowest number. So unless all rows have been removed, there is a row
 * in a part whose number is no higher than that of a part which was once seen.
 */
final class TruncateWatch {
  private static final String NUMBER = "toInt64(splitByChar('_', _part)[2])";
  private static final long LOOK_NANOS = Duration.ofMinutes(1).toNanos();

  private final ClickHouse server;
  private final Map<String, Claim> claims = new ConcurrentHashMap<>();
  private long rows = -1;
  private long lastLook = System.nanoTime() - LOOK_NANOS;
  private final Map<String, Long> emptiedAt = new ConcurrentHashMap<>();

  TruncateWatch(ClickHouse server) {
    this.server = server;
  }

  /**
   * Rows leave a table with a TTL by themselves, and each replica numbers its own view of the
   * parts.
   */
  private static boolean watches(Claim claim) {
    Table table = claim.table();
    return table.isOurs()
        && !table.has(Table.Trait.REPLICATED)
        && !table.has(Table.Trait.EXPIRES)
        && claim.state().history() == SourceState.History.COMPLETE;
  }

  /** The claim as it is stored now. */
  void follow(Claim claim) {
    claims.compute(claim.source(), (source, old) -> watches(claim) ? claim : null);
  }

  void forget() {
    claims.clear();
    emptiedAt.clear();
  }

  /**
   * For the auditing thread: whether {@link #mark} or {@link #check} has work. A busy table that
   * grows is looked at seldom.
   */
  boolean isDue(long totalRows) {
    boolean looks =
        totalRows < rows || (totalRows != rows && System.nanoTime() - lastLook >= LOOK_NANOS);
    boolean filled = totalRows > 0 && totalRows != rows;
    rows = totalRows;
    lastLook = looks ? System.nanoTime() : lastLook;
    return !emptiedAt.isEmpty()
        || claims.values().stream()
            .anyMatch(claim -> seenPart(claim) == 0 ? filled : looks && mayLackRows(claim));
  }

  /** The table may be changing meanwhile. */
  private boolean mayLackRows(Claim claim) {
    try {
      return !hasRows(claim);
    } catch (Refusal e) {
      return true;
    }
  }

  /** The state with the number of the last part that has a row of the source, if it had none. */
  SourceState mark(Claim claim) {
    if (!watches(claim) || seenPart(claim) != 0) {
      return claim.state();
    }
    String number =
        server
            .query(
                "SELECT max(%s) FROM (SELECT DISTINCT _part FROM %s)"
                    .formatted(NUMBER, rowsOf(claim)))
            .get(0)
            .get(0);
    return claim.state().with(claim.state().progress().withSeenPart(Long.parseLong(number)));
  }

  /** Whether the source's rows have been gone for so long, with no copy begun. */
  boolean check(Claim claim, Duration grace) {
    if (!watches(claim) || seenPart(claim) == 0 || hasRows(claim)) {
      emptiedAt.remove(claim.source());
      return false;
    }
    long since = emptiedAt.computeIfAbsent(claim.source(), source -> System.nanoTime());
    return System.nanoTime() - since >= grace.toNanos();
  }

  private boolean hasRows(Claim claim) {
    return server.exists(
        "SELECT 1 FROM %s AND %s <= %d".formatted(rowsOf(claim), NUMBER, seenPart(claim)));
  }

  private static String rowsOf(Claim claim) {
    return claim.table().name().quoted() + " WHERE 1" + claim.scope();
  }

  private static long seenPart(Claim claim) {
    return claim.state().progress().seenPart();
  }
}
