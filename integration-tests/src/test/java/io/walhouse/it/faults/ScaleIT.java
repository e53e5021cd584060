package io.walhouse.it.faults;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ProcessUsage;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/**
 * The standalone has a heap of 256 MB, and the worker of 512. System properties raise the sizes.
 */
@Tag("long")
class ScaleIT {

  private static final int TABLES = Integer.getInteger("walhouse.scale.tables", 40);
  private static final Duration PATIENCE = Duration.ofMinutes(20);

  @OnEachHost
  void oneHugeTransaction(HostKind host) {
    int rows =
        Integer.getInteger(
            "walhouse.scale.rows", host == HostKind.STANDALONE ? 1_000_000 : 100_000);
    try (var proxied = new ProxiedPipeline(host, SharedServers.POSTGRES)) {
      proxied.pg.execute("CREATE TABLE huge (id int PRIMARY KEY, v text)");
      proxied.start();
      proxied.pg.execute(
          "INSERT INTO huge SELECT g, 'row ' || g FROM generate_series(1, " + rows + ") g");
      proxied.write();
      awaitEqual(proxied, Comparison.ofTable(proxied.pg, proxied.ch, "keyed"));
      awaitEqual(proxied, Comparison.ofTable(proxied.pg, proxied.ch, "huge"));
      report(proxied, rows + " rows");
    }
  }

  @OnEachHost
  void manyTables(HostKind host) {
    try (var proxied = new ProxiedPipeline(host, SharedServers.POSTGRES)) {
      forEachTable(
          proxied,
          "CREATE TABLE t# (id int PRIMARY KEY, v text); INSERT INTO t# VALUES (1, 'copied #'), (2, '')");
      proxied.pipeline.start();
      String all = "SELECT * FROM merge(currentDatabase(), '^t[0-9]+_current$')";
      String union =
          IntStream.range(0, TABLES)
              .mapToObj(n -> "TABLE t" + n)
              .collect(Collectors.joining(" UNION ALL "));
      Comparison comparison = Comparison.ofQueries(proxied.pg, union, proxied.ch, all);
      awaitEqual(proxied, comparison);
      forEachTable(proxied, "UPDATE t# SET id = 3, v = 'streamed #' WHERE id = 2");
      awaitEqual(proxied, comparison);
      report(proxied, TABLES + " tables");
    }
  }

  private static void forEachTable(ProxiedPipeline proxied, String sql) {
    proxied.pg.execute(
        IntStream.range(0, TABLES)
            .mapToObj(n -> sql.replace("#", String.valueOf(n)))
            .toArray(String[]::new));
  }

  private static void awaitEqual(ProxiedPipeline proxied, Comparison comparison) {
    comparison.awaitEqual(PATIENCE, proxied.pipeline::assertHealthy);
  }

  private static void report(ProxiedPipeline proxied, String size) {
    long pid =
        proxied.pipeline instanceof StandalonePipeline
            ? proxied.process().pid()
            : SharedCluster.worker().pid();
    System.out.printf("%s: %d MB resident at most%n", size, ProcessUsage.peakRss(pid) >> 20);
  }
}
