package io.walhouse.it.faults;

import io.walhouse.it.support.Cluster;
import io.walhouse.it.support.Host;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.Servers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.Usage;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The standalone has a heap of 256 MB, and the worker of 512. System properties raise the sizes.
 */
class ScaleIT {

  private static final int TABLES = Integer.getInteger("walhouse.scale.tables", 40);
  private static final Duration PATIENCE = Duration.ofMinutes(20);

  @OnEachHost
  void oneHugeTransaction(Host host) {
    int rows =
        Integer.getInteger("walhouse.scale.rows", host == Host.STANDALONE ? 1_000_000 : 100_000);
    try (var rig = new Rig(host, Servers.POSTGRES)) {
      rig.pg.execute("CREATE TABLE huge (id int PRIMARY KEY, v text)");
      rig.start();
      rig.pg.execute(
          "INSERT INTO huge SELECT g, 'row ' || g FROM generate_series(1, " + rows + ") g");
      rig.write();
      awaitEqual(rig, Comparison.ofTable(rig.pg, rig.ch, "keyed"));
      awaitEqual(rig, Comparison.ofTable(rig.pg, rig.ch, "huge"));
      report(rig, rows + " rows");
    }
  }

  @OnEachHost
  void manyTables(Host host) {
    try (var rig = new Rig(host, Servers.POSTGRES)) {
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
      awaitEqual(rig, comparison);
      forEachTable(rig, "UPDATE t# SET id = 3, v = 'streamed #' WHERE id = 2");
      awaitEqual(rig, comparison);
      report(rig, TABLES + " tables");
    }
  }

  private static void forEachTable(Rig rig, String sql) {
    rig.pg.execute(
        IntStream.range(0, TABLES)
            .mapToObj(n -> sql.replace("#", String.valueOf(n)))
            .toArray(String[]::new));
  }

  private static void awaitEqual(Rig rig, Comparison comparison) {
    comparison.awaitEqual(PATIENCE, rig.pipeline::assertHealthy);
  }

  private static void report(Rig rig, String size) {
    long pid =
        rig.pipeline instanceof StandalonePipeline ? rig.process().pid() : Cluster.worker().pid();
    System.out.printf("%s: %d MB resident at most%n", size, Usage.peakRss(pid) >> 20);
  }
}
