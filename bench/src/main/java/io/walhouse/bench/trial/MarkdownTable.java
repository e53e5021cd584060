package io.walhouse.bench.trial;

import java.util.Locale;

/** A Markdown table whose rows can be printed as they come. {@code row} is their format. */
public record MarkdownTable(String row) {
  public String header(Object... titles) {
    String header = row(titles);
    return header + header.replaceAll("[^|\\r\\n]", "-");
  }

  public String row(Object... cells) {
    return row.formatted(cells);
  }

  public static String cell(int decimals, double value) {
    return Double.isNaN(value) ? "-" : String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }
}
