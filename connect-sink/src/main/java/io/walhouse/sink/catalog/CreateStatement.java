package io.walhouse.sink.catalog;

import static io.walhouse.sink.client.ClickHouseSql.quote;

import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.types.TypeExpression;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * The parts of a table's CREATE statement that a user can add to, as ClickHouse writes them.
 *
 * @param columns what follows each column's name and type: its default, comment, codec and TTL
 * @param elements indexes, projections and constraints
 * @param ttl empty if there is none
 * @param settings by name
 */
public record CreateStatement(
    Map<String, String> columns, List<String> elements, String ttl, Map<String, String> settings) {
  static final CreateStatement NONE = new CreateStatement(Map.of(), List.of(), "", Map.of());

  static CreateStatement parse(String statement, String engine) {
    List<String> tokens = TypeExpression.tokens(statement);
    Map<String, String> columns = new HashMap<>();
    List<String> elements = new ArrayList<>();
    for (String element :
        TypeExpression.parse(
                "list" + String.join("", tokens.subList(tokens.indexOf("("), tokens.size())))
            .arguments()) {
      if (element.startsWith("`")) {
        String name = TypeExpression.tokens(element).get(0);
        columns.put(
            ClickHouseSql.unquote(name),
            withoutFill(afterCall(element.substring(name.length()).strip())));
      } else {
        elements.add(element);
      }
    }
    List<String> clauses = TypeExpression.tokens(engine);
    int settingsAt = keyword(clauses, "SETTINGS");
    int ttlAt = Math.min(keyword(clauses, "TTL"), settingsAt);
    Map<String, String> settings = new LinkedHashMap<>();
    for (String setting :
        TypeExpression.parse("list(" + clause(clauses, settingsAt, clauses.size()) + ")")
            .arguments()) {
      String[] parts = setting.split(" = ", 2);
      settings.put(parts[0], parts[1]);
    }
    return new CreateStatement(columns, elements, clause(clauses, ttlAt, settingsAt), settings);
  }

  /** The text that follows a name and its arguments, if it has any. */
  private static String afterCall(String text) {
    List<String> tokens = TypeExpression.tokens(text);
    int end = 0;
    for (int depth = 0; end < tokens.size() && (depth > 0 || !tokens.get(end).equals(" ")); end++) {
      depth += nesting(tokens.get(end));
    }
    return String.join("", tokens.subList(end, tokens.size()));
  }

  /**
   * Removes the default that Walhouse gave to older rows. A rebuild writes every value, so it is
   * not needed any more.
   */
  private static String withoutFill(String rest) {
    String fallback = rest.replaceFirst("^ DEFAULT ", "");
    return ColumnDefaults.isOurs(fallback) ? afterCall(fallback) : rest;
  }

  /** The place of a word outside all parentheses, or the end. */
  private static int keyword(List<String> tokens, String word) {
    int at = 0;
    for (int depth = 0; at < tokens.size() && (depth > 0 || !tokens.get(at).equals(word)); at++) {
      depth += nesting(tokens.get(at));
    }
    return at;
  }

  private static int nesting(String token) {
    return token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
  }

  private static String clause(List<String> tokens, int keyword, int end) {
    return keyword < end ? String.join("", tokens.subList(keyword + 1, end)).strip() : "";
  }

  /**
   * Returns this definition with the columns renamed. Any part that reads a dropped column is left
   * out, and handed to {@code lost}.
   */
  public CreateStatement following(
      Map<String, String> renames, Set<String> gone, Consumer<String> lost) {
    UnaryOperator<String> follow =
        text -> {
          if (Collections.disjoint(TypeExpression.identifiers(text), gone)) {
            return renamed(text, renames);
          }
          lost.accept(text.strip());
          return "";
        };
    Map<String, String> kept = new HashMap<>();
    renames.forEach((from, to) -> kept.put(to, follow.apply(columns.getOrDefault(from, ""))));
    return new CreateStatement(
        kept,
        elements.stream().map(follow).filter(text -> !text.isEmpty()).toList(),
        follow.apply(ttl),
        settings);
  }

  private static String renamed(String text, Map<String, String> renames) {
    List<String> tokens = new ArrayList<>(TypeExpression.tokens(text + " "));
    for (int i = 0; i < tokens.size() - 1; i++) {
      String name = ClickHouseSql.unquote(tokens.get(i));
      String next = renames.getOrDefault(name, name);
      if (!next.equals(name) && !tokens.get(i).startsWith("'") && !tokens.get(i + 1).equals("(")) {
        tokens.set(i, quote(next));
      }
    }
    return String.join("", tokens).stripTrailing();
  }

  /** With one more default, for a column that has none. */
  public CreateStatement withDefault(String column, String expression) {
    Map<String, String> more = new HashMap<>(columns);
    more.put(column, " DEFAULT " + expression + columns.getOrDefault(column, ""));
    return new CreateStatement(more, elements, ttl, settings);
  }
}
