package io.walhouse.contract;

import org.jspecify.annotations.Nullable;

/**
 * The table that changes come from.
 *
 * @param server the connector's {@code topic.prefix}
 * @param id the table's OID, or 0. Column ids are comparable only under the same table id.
 * @param alias the name that a renamed table had first, until another table takes that name
 * @param successor the table's new name, on a {@link Op#RENAME} only
 */
public record TableOrigin(
    String server,
    String database,
    TableName table,
    long id,
    @Nullable TableName alias,
    @Nullable TableName successor) {

  /** A table stays the same when it is renamed, and when it is created anew. */
  public boolean isSameTable(TableOrigin other) {
    return server.equals(other.server)
        && database.equals(other.database)
        && (table.equals(other.table) || (id != 0 && id == other.id));
  }
}
