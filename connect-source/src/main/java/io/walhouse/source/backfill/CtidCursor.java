package io.walhouse.source.backfill;

import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.function.Consumer;

/**
 * A cursor that does not show its key, for a table whose key is masked or left out. It names the
 * place on disk of a row at or just above the cursor. Once that row is changed or moved, the cursor
 * is lost and the backfill starts from the top.
 */
final class CtidCursor {
  private static final String PLACE =
      "concat_ws(' ', ctid, tableoid, pg_relation_filenode(tableoid), xmin)";

  private CtidCursor() {}

  /** Adds a query for the bookmark of a key, if the key can have one. */
  static void find(
      TableReader reader,
      TableReader.Reads reads,
      PublishedTable table,
      List<String> cursor,
      Consumer<String> found) {
    if (!cursor.isEmpty() && reader.mayReadSystemColumns(table)) {
      reads.add(
          table,
          KeyRangeQuery.unfiltered(table).atOrAbove(cursor).selectFirst(PLACE, 1),
          rows -> rows.nextTexts().forEach(found));
    }
  }

  /** The key of the row that {@link #find} named. Empty if that row has changed or moved. */
  static List<String> cursor(TableReader reader, PublishedTable table, String bookmark) {
    if (!reader.mayReadSystemColumns(table)) {
      return List.of();
    }
    return reader.first(
        table,
        "SELECT %s FROM %s WHERE ctid = %s AND %s = %s"
            .formatted(
                PostgresSql.names(table.key()),
                table.from(),
                PostgresSql.literal(bookmark.substring(0, bookmark.indexOf(' '))),
                PLACE,
                PostgresSql.literal(bookmark)));
  }
}
