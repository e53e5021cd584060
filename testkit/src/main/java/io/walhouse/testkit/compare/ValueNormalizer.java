package io.walhouse.testkit.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HexFormat;

/**
 * Converts a value to one canonical text, whichever server wrote it. Text here has one character
 * for each byte.
 */
enum ValueNormalizer {
  BOOLEAN,
  DECIMAL,
  MONEY,
  FLOAT,
  DOUBLE,
  DATE,
  TIMESTAMP,
  BYTES,
  TEXT;

  /** The kind of a type in {@code pg_catalog}. Both servers write integers and UUIDs alike. */
  static ValueNormalizer of(String postgresType) {
    return switch (postgresType) {
      case "bool" -> BOOLEAN;
      case "numeric" -> DECIMAL;
      case "money" -> MONEY;
      case "float4" -> FLOAT;
      case "float8" -> DOUBLE;
      case "date" -> DATE;
      case "timestamp", "timestamptz" -> TIMESTAMP;
      case "bytea" -> BYTES;
      default -> TEXT;
    };
  }

  String fromPostgres(String text) {
    return switch (this) {
      case BYTES -> new String(HexFormat.of().parseHex(text, 2, text.length()), ISO_8859_1);
      case MONEY -> canonical(text.replace("$", "").replace(",", ""));
      default -> canonical(text);
    };
  }

  String canonical(String text) {
    return switch (this) {
      case BOOLEAN -> bool(text);
      case DECIMAL, MONEY -> withoutTrailingZeros(text);
      case FLOAT -> Float.toString(Float.parseFloat(javaFloat(text)));
      case DOUBLE -> Double.toString(Double.parseDouble(javaFloat(text)));
      case DATE -> calendar(text, "0000-01-01", "9999-12-31");
      case TIMESTAMP ->
          timestamp(calendar(text, "0000-01-01 00:00:00", "9999-12-31 23:59:59.999999"));
      case BYTES, TEXT -> text;
    };
  }

  private static String bool(String text) {
    return switch (text) {
      case "t", "1" -> "true";
      case "f", "0" -> "false";
      default -> text;
    };
  }

  private static String javaFloat(String text) {
    return switch (text) {
      case "nan", "-nan" -> "NaN";
      case "inf" -> "Infinity";
      case "-inf" -> "-Infinity";
      default -> text;
    };
  }

  private static String calendar(String text, String first, String last) {
    if (text.startsWith("0001-") && text.endsWith(" BC")) {
      return "0000" + text.substring(4, text.length() - 3);
    }
    return switch (text) {
      case "-infinity" -> first;
      case "infinity" -> last;
      default -> text;
    };
  }

  private static String timestamp(String text) {
    return withoutTrailingZeros(text.replace('T', ' ').replace("Z", "").replace("+00", ""));
  }

  private static String withoutTrailingZeros(String text) {
    int point = text.indexOf('.');
    if (point < 0) {
      return text;
    }
    int end = text.length();
    while (text.charAt(end - 1) == '0') {
      end--;
    }
    return text.substring(0, end == point + 1 ? point : end);
  }
}
