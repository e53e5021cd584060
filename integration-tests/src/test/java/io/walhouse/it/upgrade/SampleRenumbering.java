package io.walhouse.it.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Fits what was stored for one Postgres server to another that has run the same statements. */
final class SampleRenumbering {
  private static final String NUMBERS =
      """
    WITH t AS (SELECT oid, relname, reltoastrelid FROM pg_class
               WHERE relnamespace = 'public'::regnamespace AND relkind = 'r')
    SELECT 'system', system_identifier::text FROM pg_control_system()
    UNION ALL SELECT 'publication', oid::text FROM pg_publication
    UNION ALL SELECT 'table ' || relname, oid::text FROM t
    UNION ALL SELECT 'toast ' || relname, reltoastrelid::text FROM t WHERE reltoastrelid <> 0
    UNION ALL SELECT 'entry ' || relname, r.oid::text FROM t JOIN pg_publication_rel r ON prrelid = t.oid
    UNION ALL SELECT 'column ' || relname || '.' || attname, a.xmin::text
      FROM t JOIN pg_attribute a ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
    """;
  private static final Pattern NUMBER = Pattern.compile("\\b\\d+\\b");

  private final Map<String, String> objects = new HashMap<>();
  private final Map<String, String> transactions = new HashMap<>();
  private final long lsn;

  /** {@code lsn} is the position of the new server's slot. */
  SampleRenumbering(Map<String, String> recorded, PostgresDatabase postgres, long lsn) {
    this.lsn = lsn;
    Map<String, String> now = read(postgres);
    assertThat(now).containsOnlyKeys(recorded.keySet());
    recorded.forEach(
        (what, number) ->
            (what.startsWith("column ") ? transactions : objects).put(number, now.get(what)));
  }

  /** The numbers that a server has chosen, by what they stand for. */
  static Map<String, String> read(PostgresDatabase postgres) {
    Map<String, String> numbers = new TreeMap<>();
    postgres.query(NUMBERS).forEach(row -> numbers.put(row.get(0), row.get(1)));
    return numbers;
  }

  /** No value of the samples' tables is as large as an OID. */
  String text(String stored) {
    return stored == null
        ? null
        : NUMBER
            .matcher(stored)
            .replaceAll(number -> objects.getOrDefault(number.group(), number.group()));
  }

  JsonNode offset(JsonNode stored) {
    JsonNode state = StoredSample.parse(text(unpack(stored.path("state").asText())));
    for (JsonNode columns : state.path("tables").findValues("columns")) {
      for (JsonNode column : columns) {
        String revision = column.path("revision").asText();
        ((ObjectNode) column)
            .put("revision", Long.parseLong(transactions.getOrDefault(revision, revision)));
      }
    }
    return stored.<ObjectNode>deepCopy().put("lsn", lsn).put("state", pack(state.toString()));
  }

  private static String unpack(String packed) {
    var bytes = new ByteArrayInputStream(Base64.getDecoder().decode(packed));
    return new String(Unchecked.get(() -> new GZIPInputStream(bytes).readAllBytes()), UTF_8);
  }

  private static String pack(String json) {
    var bytes = new ByteArrayOutputStream();
    Unchecked.run(
        () -> {
          try (var out = new GZIPOutputStream(bytes)) {
            out.write(json.getBytes(UTF_8));
          }
        });
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
