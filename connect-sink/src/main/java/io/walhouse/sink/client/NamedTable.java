package io.walhouse.sink.client;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.unquote;

import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table that one of the client's statements names, which they all do with quotes and database.
 */
record NamedTable(String database, String name) {
  static final String LITERAL = "'[^'\\\\]*+(?:\\\\.[^'\\\\]*+)*+'";
  private static final String NAME = LITERAL.replace('\'', '`');
  private static final String QUALIFIED = "(" + NAME + ")\\.(" + NAME + ")";

  /** It also matches literals and other names, so that the text inside them is passed over. */
  private static final Pattern READ =
      Pattern.compile("(?s)(?:FROM|JOIN)\\s+" + QUALIFIED + "|" + LITERAL + "|" + NAME);

  private static final Pattern TARGET = Pattern.compile("(?s)[A-Z ]*" + QUALIFIED);

  /** The tables that follow FROM or JOIN. */
  static Set<NamedTable> readBy(String sql) {
    Set<NamedTable> tables = new LinkedHashSet<>();
    for (Matcher found = READ.matcher(sql); found.find(); ) {
      if (found.start(1) >= 0) {
        tables.add(of(found));
      }
    }
    return tables;
  }

  /** The table that follows a statement's first keywords. */
  static Optional<NamedTable> targetOf(String sql) {
    Matcher found = TARGET.matcher(sql);
    return found.lookingAt() ? Optional.of(of(found)) : Optional.empty();
  }

  /** From a match whose groups 1 and 2 are the database and the name, in any quotes. */
  static NamedTable of(Matcher found) {
    return new NamedTable(unquote(found.group(1)), unquote(found.group(2)));
  }

  String quoted() {
    return quote(database, name);
  }

  /** The condition for its rows in a system table with the columns database and table. */
  String inSystemTable() {
    return "(database = %s AND table = %s)".formatted(literal(database), literal(name));
  }
}
