package io.walhouse.testkit.replicas;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** As much of a statement's syntax as the model needs. Places in it are numbers of tokens. */
final class Statement {
  private static final String QUOTED = "'[^'\\\\]*+(?:\\\\.[^'\\\\]*+)*+'";
  private static final Pattern TOKEN =
      Pattern.compile(
          String.join(
              "|", QUOTED, QUOTED.replace('\'', '`'), QUOTED.replace('\'', '"'), "\\w++", "\\S"),
          Pattern.DOTALL);
  private static final Set<String> BEFORE_TARGET =
      Set.of(
          "INTO FROM OR REPLACE MATERIALIZED TABLE TABLES VIEW DATABASE IF NOT EXISTS SYNC REPLICA"
              .split(" ", -1));

  private final String sql;
  private final String database;
  private final List<MatchResult> tokens;
  private final int target;

  Statement(String sql, String database) {
    this.sql = sql;
    this.database = database;
    tokens = TOKEN.matcher(sql).results().toList();
    int at = 1;
    while (BEFORE_TARGET.contains(word(at))) {
      at++;
    }
    target = at;
  }

  String verb() {
    return word(0);
  }

  /** A token as it is written, or nothing outside the statement. */
  String token(int at) {
    return at >= 0 && at < tokens.size() ? tokens.get(at).group() : "";
  }

  String word(int at) {
    return token(at).toUpperCase(Locale.ROOT);
  }

  /** Whether it is about a TABLE, VIEW, MATERIALIZED view or DATABASE. */
  boolean isAbout(String kind) {
    return IntStream.range(1, target).anyMatch(at -> word(at).equals(kind));
  }

  boolean mentions(String name) {
    return tokens.stream().anyMatch(token -> token.group().equals(name));
  }

  /** The place where some keywords first stand in a row. */
  Optional<Integer> find(String... words) {
    return IntStream.range(0, tokens.size())
        .filter(at -> IntStream.range(0, words.length).allMatch(i -> word(at + i).equals(words[i])))
        .boxed()
        .findFirst();
  }

  /** What it creates, changes or writes to. */
  Table target() {
    return isAbout("DATABASE") ? new Table(unquoted(target), "") : table(target);
  }

  int afterTarget() {
    return target + (token(target + 1).equals(".") ? 3 : 1);
  }

  /** The target, and for a RENAME or an EXCHANGE also the other name. */
  List<Table> changed() {
    return verb().matches("RENAME|EXCHANGE")
        ? List.of(target(), table(afterTarget() + 1))
        : List.of(target());
  }

  /** The tables that follow FROM or JOIN. */
  List<Table> read() {
    List<Table> tables = new ArrayList<>();
    for (int at = 0; at < tokens.size(); at++) {
      if (word(at).equals("FROM") || word(at).equals("JOIN")) {
        tables.add(table(at + 1));
      }
    }
    return tables;
  }

  /** The place where the query of an INSERT SELECT begins. */
  Optional<Integer> insertedQuery() {
    int at = afterTarget();
    if (token(at).equals("(")) {
      while (at < tokens.size() && !token(at - 1).equals(")")) {
        at++;
      }
    }
    return word(at).matches("SELECT|WITH") ? Optional.of(at) : Optional.empty();
  }

  String before(int at) {
    return sql.substring(0, start(at));
  }

  String from(int at) {
    return sql.substring(start(at));
  }

  /** With other text in place of some tokens. */
  Statement replacing(int at, int count, String text) {
    return new Statement(before(at) + " " + text + " " + from(at + count), database);
  }

  String unquoted(int at) {
    String token = token(at);
    return token.length() > 1 && "'`\"".indexOf(token.charAt(0)) >= 0
        ? token.substring(1, token.length() - 1).replaceAll("\\\\(.)", "$1")
        : token;
  }

  static String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }

  private int start(int at) {
    return at < tokens.size() ? tokens.get(at).start() : sql.length();
  }

  private Table table(int at) {
    return token(at + 1).equals(".")
        ? new Table(unquoted(at), unquoted(at + 2))
        : new Table(database, unquoted(at));
  }

  @Override
  public String toString() {
    return sql;
  }
}
