package io.walhouse.source.catalog;

import io.walhouse.source.postgres.Sql;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column as the catalog shows it.
 *
 * @param cast what turns a literal into this column's type and collation
 * @param filled whether rows that are older than the column have a value in it
 * @param fill the text of that value, if it is the same in all partitions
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
    @Nullable String fill,
    @Nullable String expression,
    boolean published,
    long revision) {

  /** A string, a cast, a quoted name, or a bare name that is no function's. */
  private static final Pattern TOKEN =
      Pattern.compile("'[^']*+'|::\\w++|((?:\"[^\"]*+\")++|\\w++(?!\\())|\\w++");

  /** Those of the columns that this one's generating expression names. */
  public List<Attribute> operands(List<Attribute> columns) {
    if (expression == null) {
      return List.of();
    }
    List<String> names = TOKEN.matcher(expression).results().map(token -> token.group(1)).toList();
    return columns.stream()
        .filter(column -> !column.isGenerated())
        .filter(column -> names.contains(column.name()) || names.contains(Sql.name(column.name())))
        .toList();
  }

  public boolean isGenerated() {
    return expression != null;
  }

  public String literal(@Nullable String text) {
    return Sql.literal(text) + cast;
  }
}
