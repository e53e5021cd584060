package io.walhouse.it.faults;

import io.walhouse.testkit.Comparison;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** With a heap of 256 MB. System properties raise the sizes. */
class ScaleIT {
  private static final int ROWS = Integer.getInteger("walhouse.scale.rows", 1_000_000);
  private static final int TABLES = Integer.getInteger("walhouse.scale.tables", 40);
  private static final Duration PATIENCE = Duration.ofMinutes(20);

  @Test
  void oneHugeTransaction() {
    try (var rig = new Rig()) {
      rig.pg.execute("CREATE TABLE huge (id int PRIMARY KEY, v text)");
      rig.start();
      rig.pg.execute(
          "INSERT INTO huge SELECT g, 'row ' || g FROM generate_series(1, " + ROWS + ") g");
      rig.write();
      Comparison.ofTable(rig.pg, rig.ch, "keyed").awaitEqual(PATIENCE, rig.process());
      Comparison.ofTable(rig.pg, rig.ch, "huge").awaitEqual(PATIENCE, rig.process());
      report(rig, ROWS + " rows");
    }
  }

  @Test
  void manyTables() {
    try (var rig = new Rig()) {
      forEachTable(
          rig,
          "CREATE TABLE t# (id int PRIMARY KEY, v text); INSERT INTO t# VALUES (1, 'copied #'), (2, '')");
      rig.pipeline.start();
      String all = "SELECT * FROM merge(currentDatabase(), '^t[0-9]+_current$')";
      String union =
          IntStream.range(0, TABLES)
              .mapToObj(n -> "TABLE t" + n)
              .collect(Collectors.joining(" UNION ALL "));
      Comparison comparison = Comparison.ofQueries(rig.pg, union, rig.ch, all);
      comparison.awaitEqual(PATIENCE, rig.process());
      forEachTable(rig, "UPDATE t# SET id = 3, v = 'streamed #' WHERE id = 2");
      comparison.awaitEqual(PATIENCE, rig.process());
      report(rig, TABLES + " tables");
    }
  }

  private static void forEachTable(Rig rig, String sql) {
    rig.pg.execute(
        IntStream.range(0, TABLES)
            .mapToObj(n -> sql.replace("#", String.valueOf(n)))
            .toArray(String[]::new));
  }

  private static void report(Rig rig, String size) {
    System.out.printf("%s: %d MB resident at most%n", size, rig.process().peakRss() >> 20);
  }
}
