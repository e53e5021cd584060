package io.walhouse.testkit.compare;

import io.walhouse.testkit.ClickHouseText;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;

/** Rewrites either server's text of an array as {@code ["a", NULL, ["b"]]}. */
final class ArrayLiteral {
  private record Syntax(
      char open, char close, char quote, char delimiter, boolean controlEscapes) {}

  private final String text;
  private final Syntax syntax;
  private final UnaryOperator<String> canonical;
  private int at;

  private ArrayLiteral(String text, Syntax syntax, UnaryOperator<String> canonical) {
    this.text = text;
    this.syntax = syntax;
    this.canonical = canonical;
    // Skips the bounds that Postgres writes before an array that does not start at 1.
    this.at = text.indexOf(syntax.open());
  }

  static String ofPostgres(String text, char delimiter, UnaryOperator<String> element) {
    return new ArrayLiteral(text, new Syntax('{', '}', '"', delimiter, false), element).array();
  }

  static String ofClickHouse(String text, UnaryOperator<String> element) {
    return new ArrayLiteral(text, new Syntax('[', ']', '\'', ',', true), element).array();
  }

  private String array() {
    var elements = new StringJoiner(", ", "[", "]");
    at++;
    while (text.charAt(at) != syntax.close()) {
      elements.add(element());
      if (text.charAt(at) == syntax.delimiter()) {
        at++;
      }
    }
    at++;
    return elements.toString();
  }

  private String element() {
    if (text.charAt(at) == syntax.open()) {
      return array();
    }
    if (text.charAt(at) == syntax.quote()) {
      return write(quoted());
    }
    int start = at;
    while (text.charAt(at) != syntax.delimiter() && text.charAt(at) != syntax.close()) {
      at++;
    }
    String bare = text.substring(start, at);
    return bare.equals("NULL") ? bare : write(bare);
  }

  private String quoted() {
    var value = new StringBuilder();
    at++;
    while (text.charAt(at) != syntax.quote()) {
      char next = text.charAt(at++);
      if (next == '\\') {
        char escaped = text.charAt(at++);
        next = syntax.controlEscapes() ? ClickHouseText.unescape(escaped) : escaped;
      }
      value.append(next);
    }
    at++;
    return value.toString();
  }

  private String write(String value) {
    return '"' + canonical.apply(value).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
