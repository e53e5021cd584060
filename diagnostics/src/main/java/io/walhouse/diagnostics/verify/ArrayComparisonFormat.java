package io.walhouse.diagnostics.verify;

import static java.util.stream.Collectors.joining;

import io.walhouse.source.reader.ByteStrings;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Arrays as their elements, each with a mark after it, and with braces around inner arrays. */
final class ArrayComparisonFormat {
  private static final String END = ByteStrings.NULL + ",";
  private static final Pattern ESCAPE = Pattern.compile("(?s)\\\\(.)");

  private final ComparisonFormat element;
  private final int dimensions;
  private final boolean near;
  private final Pattern token;

  /** With {@code near}, an array may have other bounds than the column, or fewer dimensions. */
  ArrayComparisonFormat(ComparisonFormat element, int dimensions, char delimiter, boolean near) {
    this.element = element;
    this.dimensions = dimensions;
    this.near = near;
    token =
        Pattern.compile("(?s)[{}]|\"((?:[^\"\\\\]++|\\\\.)*+)\"|[^{}\\Q" + delimiter + "\\E]++");
  }

  ComparisonFormat format() {
    return new ComparisonFormat(value -> render(value, dimensions), this::normalize, any -> false);
  }

  private String render(String array, int depth) {
    String item = "item" + depth;
    String text =
        depth == 1
            ? element.render(item) + ", " + ComparisonFormat.literal(END)
            : ComparisonFormat.literal("{") + ", " + render(item, depth - 1) + ", '}'";
    return "arrayStringConcat(arrayMap(%s -> concat(%s), %s))".formatted(item, text, array);
  }

  /** An array that the column cannot hold stays as it is, and so equals nothing there. */
  private String normalize(String text) {
    int start = text.indexOf('{');
    int inner = start;
    while (text.startsWith("{", inner)) {
      inner++;
    }
    int missing = text.equals("{}") ? 0 : dimensions - (inner - start);
    if (start < 0 || missing < 0 || (!near && (start > 0 || missing > 0))) {
      return text;
    }
    String nested = "{".repeat(missing) + text.substring(start) + "}".repeat(missing);
    return token
        .matcher(nested)
        .region(1, nested.length() - 1)
        .results()
        .map(this::normalize)
        .collect(joining());
  }

  private String normalize(MatchResult found) {
    return switch (found.group()) {
      case "{", "}" -> found.group();
      case "NULL" -> ByteStrings.NULL + END;
      default ->
          element
                  .normalize()
                  .apply(
                      found.group(1) == null
                          ? found.group()
                          : ESCAPE.matcher(found.group(1)).replaceAll("$1"))
              + END;
    };
  }
}
