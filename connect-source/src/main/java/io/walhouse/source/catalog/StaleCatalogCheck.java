package io.walhouse.source.catalog;

import static java.util.stream.Collectors.joining;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;

/** Checks, inside a read's transaction, that a table is still as the catalog last showed it. */
final class StaleCatalogCheck {
  private StaleCatalogCheck() {}

  /**
   * Begins a transaction that locks the table, and makes sure that its name and columns still mean
   * what they meant when the catalog was read.
   */
  static void lock(PostgresSession session, PublishedTable table, String begin) {
    String expected =
        table.attributes().stream()
            .filter(column -> !column.isSystem())
            .map(a -> a.id() + ":" + a.typeOid() + ":" + a.modifier() + ":" + a.name())
            .collect(joining(","));
    try {
      String actual =
          session.text(
              """
              %s; SELECT FROM %s LIMIT 0;
              SELECT string_agg(concat_ws(':', attnum, atttypid, atttypmod, attname), ',' ORDER BY attnum)
              FROM pg_attribute
              WHERE attrelid = %d AND attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
              """
                  .formatted(
                      begin,
                      table.from(),
                      table.oid(),
                      PostgresSql.literal(PostgresSql.name(table.name()))));
      if (!actual.equals(expected)) {
        throw new StaleCatalogException(table.name());
      }
    } catch (PostgresException e) {
      throw e.isOutdatedName() ? new StaleCatalogException(table.name()) : e;
    }
  }

  /** An older snapshot finds a rewritten table empty, or its rows in another order. */
  static void requireSameFiles(PostgresSession session, PublishedTable table) {
    List<Long> files =
        session.list(
            "SELECT pg_relation_filenode(unnest(%s))"
                .formatted(
                    PostgresSql.oids(
                        table.parts().stream().map(PublishedTable.Part::oid).toList())),
            row -> row.getLong(1));
    if (!files.equals(table.parts().stream().map(PublishedTable.Part::file).toList())) {
      throw new StaleCatalogException(table.name());
    }
  }
}
