package io.walhouse.sink.types;

import static java.util.stream.Collectors.toSet;

import io.walhouse.sink.client.ClickHouseSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A name with arguments, as ClickHouse writes a type or an engine. */
public record TypeExpression(String name, List<String> arguments) {
  private static final Pattern TOKEN =
      Pattern.compile("(?s)'(?:[^'\\\\]++|\\\\.)*+'|`(?:[^`\\\\]++|\\\\.)*+`|\"[^\"]*+\"|\\w++|.");

  /** Reads the call at the start of the text, and ignores what follows it. */
  public static TypeExpression parse(String text) {
    List<String> tokens = tokens(text.strip());
    List<String> arguments = new ArrayList<>();
    StringBuilder argument = new StringBuilder();
    int depth = tokens.size() > 1 && tokens.get(1).equals("(") ? 1 : 0;
    for (int i = 2; depth > 0 && i < tokens.size(); i++) {
      String token = tokens.get(i);
      depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
      if (depth > 1 || (depth == 1 && !token.equals(","))) {
        argument.append(token);
      } else if (!argument.isEmpty()) {
        arguments.add(argument.toString().strip());
        argument.setLength(0);
      }
    }
    return new TypeExpression(tokens.isEmpty() ? "" : tokens.get(0), List.copyOf(arguments));
  }

  /** The words of an expression that may be names of columns. */
  public static Set<String> identifiers(String expression) {
    List<String> tokens = tokens(expression + " ");
    return IntStream.range(0, tokens.size() - 1)
        .filter(i -> !tokens.get(i).startsWith("'") && !tokens.get(i + 1).equals("("))
        .mapToObj(i -> ClickHouseSql.unquote(tokens.get(i)))
        .collect(toSet());
  }

  /** Quoted texts and names, words, and single characters. Joined, they give the text again. */
  public static List<String> tokens(String text) {
    return TOKEN.matcher(text).results().map(MatchResult::group).toList();
  }

  @Override
  public String toString() {
    return arguments.isEmpty() ? name : name + "(" + String.join(", ", arguments) + ")";
  }
}
