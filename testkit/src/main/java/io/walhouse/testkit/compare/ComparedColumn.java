package io.walhouse.testkit.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.walhouse.testkit.ClickHouseText;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A column that both sides have, and how to read its values into one spelling. Where ClickHouse has
 * an exact text beside a value, that text is compared in its place.
 */
record ComparedColumn(
    ValueNormalizer normalizer,
    boolean array,
    char delimiter,
    int clickHouseIndex,
    int exactIndex) {
  /** Follows domains and arrays down to the type of the values. */
  private static final String ELEMENT_TYPE =
      """
      WITH RECURSIVE chain(type, is_array, depth) AS (
        SELECT ?::oid, false, 0
        UNION ALL
        SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
               is_array OR typtype <> 'd', depth + 1
        FROM chain JOIN pg_type ON oid = type
        WHERE typtype = 'd' OR typoutput = 'array_out'::regproc)
      SELECT CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname ELSE '' END,
             is_array, typdelim
      FROM chain JOIN pg_type ON oid = type ORDER BY depth DESC LIMIT 1
      """;

  static ComparedColumn of(
      Connection catalog, int typeOid, String clickHouseType, int clickHouseIndex, int exactIndex)
      throws SQLException {
    try (PreparedStatement statement = catalog.prepareStatement(ELEMENT_TYPE)) {
      statement.setLong(1, Integer.toUnsignedLong(typeOid));
      try (ResultSet type = statement.executeQuery()) {
        type.next();
        boolean array = type.getBoolean(2);
        // An array whose column was given another type must arrive as Postgres' text.
        boolean asText = array != clickHouseType.startsWith("Array(");
        ValueNormalizer normalizer =
            asText ? ValueNormalizer.TEXT : ValueNormalizer.of(type.getString(1));
        return new ComparedColumn(
            normalizer, array && !asText, type.getString(3).charAt(0), clickHouseIndex, exactIndex);
      }
    }
  }

  @Nullable String read(ResultSet row, int index) throws SQLException {
    byte[] bytes = row.getBytes(index);
    if (bytes == null) {
      return array ? "[]" : null;
    }
    return fromPostgres(new String(bytes, ISO_8859_1));
  }

  private String fromPostgres(String text) {
    if (array) {
      return ArrayLiteral.ofPostgres(text, delimiter, normalizer::fromPostgres);
    }
    // The driver has decoded a bytea already.
    return normalizer == ValueNormalizer.BYTES ? text : normalizer.fromPostgres(text);
  }

  @Nullable String read(String[] clickHouseRow) {
    String exact = exactIndex < 0 ? null : ClickHouseText.scalar(clickHouseRow[exactIndex]);
    if (exact != null) {
      return fromPostgres(exact);
    }
    String field = clickHouseRow[clickHouseIndex];
    if (array) {
      return ArrayLiteral.ofClickHouse(field, normalizer::canonical);
    }
    String text = ClickHouseText.scalar(field);
    return text == null ? null : normalizer.canonical(text);
  }
}
