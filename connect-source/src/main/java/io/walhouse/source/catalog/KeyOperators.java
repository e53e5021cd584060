package io.walhouse.source.catalog;

import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.stream.Stream;

/**
 * The operators that compare a table's keys. SQL finds an operator by the search path, so it misses
 * those of an extension in another schema. With {@code ltree} the query then fails. With {@code
 * citext} it silently compares as text, which is not the order of the index.
 */
final class KeyOperators {
  private static final String CLASSES =
      """
      pg_index JOIN pg_opclass opclass ON opclass.oid = ANY (indclass)
      WHERE indrelid = ANY (%s) AND (indisprimary OR indisreplident)
      """;

  private KeyOperators() {}

  /** A query that adds their schemas to the end of the transaction's search path. */
  static String makeVisible(PublishedTable table) {
    // A partitioned table may have its key only on the partitions.
    List<Long> indexed =
        Stream.concat(
                Stream.of(table.oid()),
                table.parts().stream().limit(1).map(PublishedTable.Part::oid))
            .toList();
    return """
        SELECT set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''),
          string_agg(DISTINCT opcnamespace::regnamespace::text, ', ')), true)
        FROM %s AND opcnamespace <> 'pg_catalog'::regnamespace
        """
        .formatted(CLASSES.formatted(PostgresSql.oids(indexed)));
  }

  /** A query for the OIDs of the schemas that hold the types and operators of a table's key. */
  static String schemas(String tableOid) {
    String indexed =
        "ARRAY[%1$s, (SELECT min(inhrelid) FROM pg_inherits WHERE inhparent = %1$s)]"
            .formatted(tableOid);
    return """
        SELECT unnest(opcnamespace || ARRAY(
          SELECT typnamespace FROM pg_attribute JOIN pg_type keytype ON keytype.oid = atttypid
          WHERE attrelid = indrelid AND attnum = ANY (indkey)))
        FROM %s
        """
        .formatted(CLASSES.formatted(indexed));
  }
}
