package io.walhouse.source.catalog;

import io.walhouse.source.postgres.Sql;
import org.jspecify.annotations.Nullable;

/**
 * A column as the catalog shows it.
 *
 * @param cast what turns a literal into this column's type and collation
 * @param filled whether rows that are older than the column have a value in it
 * @param expression that of a generated column
 * @param revision changes whenever the column gets a new type or generating expression. For a
 *     column with a default it is that default's OID, which VACUUM FULL and RENAME leave alone.
 */
public record Attribute(
    int id,
    String name,
    long typeOid,
    int modifier,
    String cast,
    ValueType type,
    boolean notNull,
    boolean filled,
    @Nullable String expression,
    boolean published,
    long revision) {

  public boolean isGenerated() {
    return expression != null;
  }

  public String literal(@Nullable String text) {
    return Sql.literal(text) + cast;
  }
}
