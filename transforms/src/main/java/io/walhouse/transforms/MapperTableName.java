package io.walhouse.transforms;

import io.walhouse.contract.TableName;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table's name as a mapper writes it, with or without its schema or database. A part that holds a
 * dot is put in double quotes. Letter case counts, with quotes or without.
 */
record MapperTableName(@Nullable String qualifier, String table) {
  /** The {@code source_table} of the catch-all entry. */
  static final MapperTableName ALL = new MapperTableName(null, "*");

  private static final String PART = "(\"(?:[^\"]|\"\")++\"|[^.\"][^.]*+)";
  private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);
  private static final Pattern PLAIN = Pattern.compile("[^.\"#]+");

  static MapperTableName parse(String text, MapperLocation location) {
    Matcher parts = NAME.matcher(text.strip());
    if (!parts.matches()) {
      throw location.problem(
          "'" + text + "' is not a table's name",
          "Write name or qualifier.name, with double quotes around a part that holds a dot.");
    }
    return new MapperTableName(
        parts.group(1) == null ? null : unquote(parts.group(1)), unquote(parts.group(2)));
  }

  static MapperTableName of(TableName table) {
    return new MapperTableName(table.schema().isEmpty() ? null : table.schema(), table.name());
  }

  boolean matches(TableName source) {
    return table.equals(source.name()) && (qualifier == null || qualifier.equals(source.schema()));
  }

  /** Different names never give the same text. */
  @Override
  public String toString() {
    return qualifier == null ? quote(table) : quote(qualifier) + "." + quote(table);
  }

  private static String quote(String part) {
    return PLAIN.matcher(part).matches() ? part : '"' + part.replace("\"", "\"\"") + '"';
  }

  private static String unquote(String part) {
    return part.startsWith("\"")
        ? part.substring(1, part.length() - 1).replace("\"\"", "\"")
        : part;
  }
}
