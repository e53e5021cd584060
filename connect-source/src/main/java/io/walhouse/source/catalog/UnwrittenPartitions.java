package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.function.Predicate;

/**
 * Tells whether new partitions have never had a row, so that the stream will carry all they get.
 */
public record UnwrittenPartitions(PostgresSession session) implements Predicate<List<Long>> {
  /**
   * An insert extends the file before it commits. Only VACUUM, after which the number of rows is
   * known, and a rewrite make a file empty again. Before release 14, that number is never unknown.
   */
  private static final String QUERY =
      """
      SELECT count(*) FROM pg_class
      WHERE CASE WHEN oid = ANY (%s) THEN relfilenode = oid AND reltuples < 0 AND pg_relation_size(oid) = 0 END
      """;

  /** Call once they are published. A locked partition counts as written. */
  @Override
  public boolean test(List<Long> parts) {
    try {
      // Both statements share an implicit transaction.
      String sql = PostgresSql.yieldLocks() + "; " + QUERY.formatted(PostgresSql.oids(parts));
      return Integer.parseInt(session.text(sql)) == parts.size();
    } catch (PostgresException e) {
      if (e.isLocked()) {
        return false;
      }
      throw e;
    }
  }
}
