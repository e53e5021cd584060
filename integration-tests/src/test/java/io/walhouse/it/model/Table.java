package io.walhouse.it.model;

import java.util.List;
import java.util.Random;

/**
 * A table of the model, with the statements that write to it. Each has the columns {@code id} and
 * {@code n}, and few enough keys for transactions to meet.
 *
 * @param columns the further columns that statements fill
 * @param values SQL for them, from the integers {@code id} and {@code n}
 */
record Table(String name, String definition, String columns, String values) {
  private static final int KEYS = 400;

  private static final Table LINES =
      new Table(
          "lines",
          "(id int, n int, region text, tags int[], PRIMARY KEY (region, id))",
          "region, tags",
          "'é' || n % 3, ARRAY[n, NULL, id]");
  private static final Table EVENTS =
      new Table(
          "events",
          """
          (id int PRIMARY KEY, n int, day date) PARTITION BY RANGE (id);
          CREATE TABLE events_low PARTITION OF events FOR VALUES FROM (MINVALUE) TO (200);
          CREATE TABLE events_high PARTITION OF events FOR VALUES FROM (200) TO (MAXVALUE)
          """,
          "day",
          "date '2020-01-01' + n % 5000");

  /** Those that are also migrated and backfilled. */
  static final List<Table> EVENTFUL =
      List.of(plain("accounts"), LINES, EVENTS, toasted("documents"), keyless("visits"));

  /** Those that are copied only once, so that no later copy mends what the stream got wrong. */
  static final List<Table> STEADY = List.of(toasted("contracts"), keyless("clicks"));

  private static Table toasted(String name) {
    return new Table(
        name,
        "(id int PRIMARY KEY, n int, body text); ALTER TABLE "
            + name
            + " ALTER body SET STORAGE EXTERNAL",
        "body",
        "repeat(md5(n::text), n % 200)");
  }

  private static Table keyless(String name) {
    return new Table(
        name,
        "(id int, n int, page text); ALTER TABLE " + name + " REPLICA IDENTITY FULL",
        "page",
        "nullif('/' || n % 3, '/0')");
  }

  static Table plain(String name) {
    return new Table(
        name,
        "(id int PRIMARY KEY, n int, balance numeric(12,2), seen timestamptz)",
        "balance, seen",
        "nullif(n % 7, 0) * 1.25, to_timestamp(n * 1000.001)");
  }

  String create() {
    return "CREATE TABLE " + name + " " + definition + "; " + insert(0, KEYS, 1);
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
    return """
        INSERT INTO %s (id, n, %s) SELECT id, n, %s
        FROM (SELECT id, id * 31 + %d AS n FROM generate_series(%d, %d) id, generate_series(1, 2)) s
        ON CONFLICT DO NOTHING
        """
        .formatted(name, columns, values, n, first, last);
  }
}
