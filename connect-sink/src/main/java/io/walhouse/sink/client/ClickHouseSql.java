package io.walhouse.sink.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.RowVersion;
import java.util.Arrays;
import java.util.Collection;
import java.util.UUID;

/** Writes names and texts into ClickHouse's SQL. */
public final class ClickHouseSql {
  private ClickHouseSql() {}

  public static String quote(String name) {
    return enclose(name, "`");
  }

  public static String quote(String database, String table) {
    return quote(database) + "." + quote(table);
  }

  public static String quoteAll(Collection<String> names) {
    return names.stream().map(ClickHouseSql::quote).collect(joining(", "));
  }

  /** The first word of a statement. */
  static String verb(String sql) {
    return sql.strip().split("\\s", 2)[0];
  }

  /** A SETTINGS clause with a space before it, or nothing for no settings. */
  public static String settings(Collection<String> assignments) {
    return assignments.isEmpty() ? "" : " SETTINGS " + String.join(", ", assignments);
  }

  public static String version(RowVersion version) {
    return "toUInt128('" + version + "')";
  }

  /** An expression that is equal for equal values of some others, NULL and NaN included. */
  public static String hash(String expressions) {
    return "sipHash128(toString(tuple(" + expressions + ")))";
  }

  /** A short name that is the same for the same parts. */
  public static String digest(Object... parts) {
    return Long.toHexString(
        UUID.nameUUIDFromBytes(Arrays.toString(parts).getBytes(UTF_8)).getLeastSignificantBits());
  }

  public static String literal(String text) {
    return enclose(text, "'");
  }

  /** The text inside a literal or a quoted name. Any other token is returned as it is. */
  public static String unquote(String token) {
    boolean quoted = token.length() > 1 && "'`\"".indexOf(token.charAt(0)) >= 0;
    return quoted ? unescape(token.substring(1, token.length() - 1)) : token;
  }

  private static String enclose(String text, String mark) {
    return mark + escape(text).replace(mark, "\\" + mark) + mark;
  }

  private static String escape(String text) {
    return text.replace("\\", "\\\\")
        .replace("\n", "\\n")
        .replace("\t", "\\t")
        .replace("\0", "\\0");
  }

  static String unescape(String text) {
    StringBuilder plain = new StringBuilder(text.length());
    boolean escaped = false;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (escaped) {
        int control = "0bfnrt".indexOf(c);
        plain.append(control < 0 ? c : "\0\b\f\n\r\t".charAt(control));
      } else if (c != '\\') {
        plain.append(c);
      }
      escaped = !escaped && c == '\\';
    }
    return plain.toString();
  }
}
