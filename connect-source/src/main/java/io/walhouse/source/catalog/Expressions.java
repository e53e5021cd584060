package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of generated columns and row filters in one reading of the catalog. Postgres locks a
 * table to print an expression, and a wait for that lock would stop every table. So the expressions
 * of a locked table are taken from the reading before.
 */
final class Expressions {
  /** Stands for the row filter of a locked table that has never been read. */
  static final String UNKNOWN_FILTER = "false /* locked */";

  private static final String LOCKED =
      """
      SELECT DISTINCT relation FROM pg_locks WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      """;

  private final List<Long> locked;
  private final Map<String, String> remembered;
  private final Map<String, String> found = new HashMap<>();
  private boolean complete = true;

  private Expressions(List<Long> locked, Map<String, String> remembered) {
    this.locked = locked;
    this.remembered = remembered;
  }

  /** For a command, which may wait for a lock. */
  static Expressions waitingForLocks() {
    return new Expressions(List.of(), Map.of());
  }

  /**
   * Call inside the reading's transaction, which then fails if another table is locked meanwhile.
   */
  static Expressions avoidingLocks(PostgresSession session, Map<String, String> remembered) {
    return new Expressions(
        session.list(PostgresSql.yieldLocks() + "; " + LOCKED, row -> row.getLong(1)), remembered);
  }

  /** SQL that prints an expression, and gives null if its table is locked. */
  String print(String expression, String table) {
    return "CASE WHEN %2$s <> ALL (%3$s) THEN pg_get_expr(%1$s, %2$s) END"
        .formatted(expression, table, PostgresSql.oids(locked));
  }

  /** {@code id} changes whenever the expression does. Empty if its table has always been locked. */
  Optional<String> resolve(String id, @Nullable String printed) {
    complete &= printed != null;
    Optional<String> sql = Optional.ofNullable(printed != null ? printed : remembered.get(id));
    sql.ifPresent(text -> found.put(id, text));
    return sql;
  }

  /** Whether no lock was in the way. */
  boolean isComplete() {
    return complete;
  }

  Map<String, String> found() {
    return found;
  }
}
