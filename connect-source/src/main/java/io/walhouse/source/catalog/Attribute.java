package io.walhouse.source.catalog;

import io.walhouse.contract.DataType;
import io.walhouse.contract.ValueKind;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;

/**
 * A column as the catalog shows it.
 *
 * @param cast what turns a literal into this column's type and collation
 * @param filled whether rows that are older than the column have a value in it
 * @param fill the text of that value, if it is the same in all partitions
 * @param expression the expression of a generated column, else null; empty if Walhouse cannot have
 *     it evaluated
 * @param revision changes whenever the column gets a new type or generating expression. For a
 *     column with a default it is that default's OID, which VACUUM FULL and RENAME leave alone.
 */
public record Attribute(
    int id,
    String name,
    long typeOid,
    int modifier,
    String cast,
    PostgresType type,
    boolean notNull,
    boolean filled,
    @Nullable String fill,
    @Nullable String expression,
    boolean published,
    long revision) {

  /** Tells apart the equal keys of two children by INHERITS. */
  static final Attribute TABLEOID =
      new Attribute(
          -6,
          "tableoid",
          Oid.OID,
          -1,
          "::oid",
          new PostgresType(DataType.of(ValueKind.INT64), false, ',', "", List.of()),
          true,
          false,
          null,
          null,
          true,
          0);

  /** Matches a string, a cast or a name. Group 1 is a name that is not a function's. */
  private static final Pattern TOKEN =
      Pattern.compile("'[^']*+'|::\\w++|((?:\"[^\"]*+\")++|\\w++(?!\\())|\\w++");

  /** The columns that this column's generating expression refers to. */
  public List<Attribute> operands(List<Attribute> columns) {
    if (expression == null) {
      return List.of();
    }
    List<String> names = TOKEN.matcher(expression).results().map(token -> token.group(1)).toList();
    return columns.stream()
        .filter(column -> !column.isGenerated())
        .filter(
            column ->
                names.contains(column.name()) || names.contains(PostgresSql.name(column.name())))
        .toList();
  }

  public boolean isSystem() {
    return id < 0;
  }

  public boolean isComputable() {
    return expression != null && !expression.isEmpty();
  }

  public boolean isGenerated() {
    return expression != null;
  }

  public String literal(@Nullable String text) {
    return PostgresSql.literal(text) + cast;
  }
}
