package io.walhouse.source.catalog;

import static java.util.stream.Collectors.joining;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.QueryBatch;
import java.util.List;

/** Checks, inside a read's transaction, that a table is still as the catalog last showed it. */
final class StaleCatalogCheck {
  private static final String COLUMNS =
      """
      SELECT string_agg(concat_ws(':', attnum, atttypid, atttypmod, attname), ',' ORDER BY attnum)
      FROM pg_attribute
      WHERE attrelid = %d AND attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
      """;

  private StaleCatalogCheck() {}

  /**
   * Locks the table, though none of its partitions, and makes sure that its name and columns still
   * mean what they meant when the catalog was read.
   */
  static void lock(QueryBatch batch, PublishedTable table) {
    String expected =
        table.attributes().stream()
            .filter(column -> !column.isSystem())
            .map(a -> a.id() + ":" + a.typeOid() + ":" + a.modifier() + ":" + a.name())
            .collect(joining(","));
    String name = PostgresSql.name(table.name());
    expect(batch, table, "SELECT FROM ONLY " + name + " LIMIT 0", List.of());
    expect(
        batch, table, COLUMNS.formatted(table.oid(), PostgresSql.literal(name)), List.of(expected));
  }

  /**
   * Locks all parts, and makes sure that they have their files still. An older snapshot finds a
   * rewritten table empty, or its rows in another order.
   */
  static void requireSameFiles(QueryBatch batch, PublishedTable table) {
    List<Long> parts = table.parts().stream().map(PublishedTable.Part::oid).toList();
    expect(batch, table, "SELECT FROM " + table.from() + " LIMIT 0", List.of());
    expect(
        batch,
        table,
        "SELECT array_to_string(ARRAY(SELECT pg_relation_filenode(unnest(%s))), ',')"
            .formatted(PostgresSql.oids(parts)),
        List.of(
            table.parts().stream().map(part -> String.valueOf(part.file())).collect(joining(","))));
  }

  private static void expect(
      QueryBatch batch, PublishedTable table, String select, List<String> row) {
    batch.query(
        select,
        rows -> {
          try {
            if (!rows.nextTexts().equals(row)) {
              throw new StaleCatalogException(table.name());
            }
          } catch (PostgresException e) {
            throw e.isOutdatedName() ? new StaleCatalogException(table.name()) : e;
          }
        });
  }
}
