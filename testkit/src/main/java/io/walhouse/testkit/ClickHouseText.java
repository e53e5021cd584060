package io.walhouse.testkit;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads ClickHouse's TabSeparated format. */
public final class ClickHouseText {
  private ClickHouseText() {}

  /** The values of a line. */
  public static List<String> fields(String line) {
    var fields = new ArrayList<String>();
    for (String field : split(line)) {
      fields.add(scalar(field));
    }
    return fields;
  }

  public static String[] split(String line) {
    return line.split("\t", -1);
  }

  public static @Nullable String scalar(String field) {
    if (field.equals("\\N")) {
      return null;
    }
    if (field.indexOf('\\') < 0) {
      return field;
    }
    var text = new StringBuilder(field.length());
    int at = 0;
    while (at < field.length()) {
      char next = field.charAt(at++);
      text.append(next == '\\' ? unescape(field.charAt(at++)) : next);
    }
    return text.toString();
  }

  public static char unescape(char escaped) {
    return switch (escaped) {
      case '0' -> '\0';
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      default -> escaped;
    };
  }
}
