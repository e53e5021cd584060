package io.walhouse.bench;

import java.util.Locale;

/** A Markdown table whose rows can be printed as they come. {@code row} is their format. */
record Grid(String row) {
  String header(Object... titles) {
    String header = row(titles);
    return header + header.replaceAll("[^|\\r\\n]", "-");
  }

  String row(Object... cells) {
    return row.formatted(cells);
  }

  static String cell(int decimals, double value) {
    return Double.isNaN(value) ? "-" : String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }
}
