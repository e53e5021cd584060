package io.walhouse.it.model;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * A table of the model, with the statements that write to it. It has few enough keys for
 * transactions to meet. Every table has these columns:
 *
 * <ul>
 *   <li>{@code id} and {@code n}. The rows with a negative id go only with a TRUNCATE.
 *   <li>{@code home}, the database's name, which tells the rows of a shared table apart.
 *   <li>{@code tag}, which one row has alone, or two identical ones of a table without a key.
 *   <li>{@code seal}, a digest of the row that a trigger keeps, so that a reader can tell a row
 *       that never existed.
 * </ul>
 *
 * @param definition the further columns, and the rest of the statement
 * @param columns the further columns that statements fill
 * @param values SQL for them, from the integers {@code id} and {@code n}
 * @param sealed a text made of them, in the SQL of both servers, with {@code @} before each column
 */
record ModelTable(
    String name, String key, String definition, String columns, String values, String sealed) {
  static final int ANCHORS = 5;
  private static final int KEYS = 400;

  private static final ModelTable LINES =
      new ModelTable(
          "lines",
          "region, id",
          "region text, tags int[], PRIMARY KEY (region, id))",
          "region, tags",
          "'é' || n % 3, ARRAY[n, NULL, id]",
          "@region || CAST(@tags[1] AS text)");

  static final ModelTable EVENTS =
      new ModelTable(
          "events",
          "id",
"""
day date, PRIMARY KEY (id)) PARTITION BY RANGE (id);
CREATE TABLE events_low PARTITION OF events FOR VALUES FROM (MINVALUE) TO (200);
CREATE TABLE events_high PARTITION OF events FOR VALUES FROM (200) TO (MAXVALUE)
""",
          "day",
          "date '2020-01-01' + n % 5000",
          "CAST(@day AS text)");

  /** Those that are also migrated and backfilled. */
  static final List<ModelTable> EVENTFUL =
      List.of(plain("accounts"), LINES, EVENTS, toasted("documents"), keyless("visits"));

  /** Those that are copied only once, so that no later copy fixes what the stream got wrong. */
  static final List<ModelTable> STEADY = List.of(toasted("contracts"), keyless("clicks"));

  /** Those that both databases have, and that share a destination. */
  static final List<ModelTable> SHARED = List.of(plain("customers"), keyless("calls"));

  /** Its destination is a log. */
  static final ModelTable LEDGER = toasted("ledger");

  private static ModelTable toasted(String name) {
    return new ModelTable(
        name,
        "id",
        "body text, PRIMARY KEY (id)); ALTER TABLE " + name + " ALTER body SET STORAGE EXTERNAL",
        "body",
        "repeat(md5(n::text), n % 200)",
        "@body");
  }

  private static ModelTable keyless(String name) {
    return new ModelTable(
        name,
        "",
        "page text); ALTER TABLE " + name + " REPLICA IDENTITY FULL",
        "page",
        "nullif('/' || n % 3, '/0')",
        "coalesce(@page, '')");
  }

  static ModelTable plain(String name) {
    return new ModelTable(
        name,
        "id",
        "balance numeric(12,2), seen timestamptz, PRIMARY KEY (id))",
        "balance, seen",
        "nullif(n % 7, 0) * 1.25, to_timestamp(n * 1000.001)",
        "CAST(CAST(coalesce(@balance * 100, -1) AS int) AS text)");
  }

  String create() {
    String triggers =
        (equals(EVENTS) ? Stream.of("events_low", "events_high") : Stream.of(name))
            .map(
                leaf ->
                    "CREATE TRIGGER seal BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE PROCEDURE seal_%s();"
                        .formatted(leaf, name))
            .collect(joining());
    return
"""
CREATE TABLE %1$s (id int, n int, home text DEFAULT current_database(), tag bigint, seal text, %2$s;
CREATE OR REPLACE FUNCTION seal_%1$s() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN NEW.seal := md5(%3$s); RETURN NEW; END $$;
%4$s %5$s; %6$s
"""
        .formatted(
            name,
            definition,
            sealedText().replace("@", "NEW."),
            triggers,
            anchors(),
            insert(0, KEYS, 1));
  }

  /** Whether a row in ClickHouse has the seal that belongs to it. */
  String isSealed() {
    return "ifNull(seal = lower(hex(MD5("
        + sealedText().replace("@", "").replaceAll("AS (text|int)", "AS Nullable($1)")
        + "))), 0)";
  }

  private String sealedText() {
    return "concat(@id, ' ', @n, ' ', @home, ' ', @tag, ' ', " + sealed + ")";
  }

  String anchors() {
    return insert(-ANCHORS, -1, 1000);
  }

  String write(Random random) {
    int id = random.nextInt(KEYS);
    int n = random.nextInt(1_000_000);
    int last = id + (random.nextInt(10) == 0 ? random.nextInt(40) : 0);
    String where = " WHERE id BETWEEN " + id + " AND " + last;
    return switch (random.nextInt(8)) {
      case 0, 1 -> insert(id, last, n);
      case 2 -> "DELETE FROM " + name + where;
      case 3 -> "DELETE FROM " + name + where + "; " + insert(id, last, n);
      case 4 -> "UPDATE %s SET id = %d WHERE id = %d".formatted(name, random.nextInt(KEYS), id);
      case 5 -> "UPDATE %s SET (%s) = ROW(%s)%s".formatted(name, columns, values, where);
      default ->
          "UPDATE %1$s SET n = %2$d%3$s; UPDATE %1$s SET n = n + id%3$s".formatted(name, n, where);
    };
  }

  /** Offers each row twice, which leaves identical rows where there is no key. */
  private String insert(int first, int last, int n) {
    return
"""
INSERT INTO %s (id, n, tag, %s) SELECT id, n, tag, %s
FROM (SELECT id, id * 31 + %d AS n, nextval('tags') AS tag FROM generate_series(%d, %d) id) s,
     generate_series(1, 2)
ON CONFLICT DO NOTHING
"""
        .formatted(name, columns, values, n, first, last);
  }
}
