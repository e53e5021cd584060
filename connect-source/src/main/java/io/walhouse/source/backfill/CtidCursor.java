package io.walhouse.source.backfill;

import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cursor that does not show its key, for a table whose key is masked or left out. It names the
 * place on disk of a row at or just above the cursor. Once that row is changed or moved, the cursor
 * is lost and the backfill starts from the top.
 */
final class CtidCursor {
  private static final String PLACE =
      "concat_ws(' ', ctid, tableoid, pg_relation_filenode(tableoid), xmin)";

  private CtidCursor() {}

  static @Nullable String at(PostgresSession session, PublishedTable table, List<String> cursor) {
    if (cursor.isEmpty() || !isAllowed(session, table)) {
      return null;
    }
    String key = PostgresSql.names(table.key());
    return session
        .first(
            "SELECT %s FROM %s WHERE (%s) >= %s ORDER BY %3$s LIMIT 1"
                .formatted(PLACE, table.from(), key, table.keyLiteral(cursor)),
            row -> row.getString(1))
        .orElse(null);
  }

  /** The key of the row that {@link #at} named. Empty if that row has changed or moved. */
  static List<String> cursor(PostgresSession session, PublishedTable table, String bookmark) {
    if (!isAllowed(session, table)) {
      return List.of();
    }
    return session.texts(
        "SELECT %s FROM %s WHERE ctid = %s AND %s = %s"
            .formatted(
                PostgresSql.names(table.key()),
                table.from(),
                PostgresSql.literal(bookmark.substring(0, bookmark.indexOf(' '))),
                PLACE,
                PostgresSql.literal(bookmark)));
  }

  /** A grant on single columns does not cover the system columns. */
  private static boolean isAllowed(PostgresSession session, PublishedTable table) {
    return session
        .text("SELECT has_table_privilege(" + table.oid() + "::oid, 'SELECT')")
        .equals("t");
  }
}
