package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** After {@code walhouse wait}, values are compared at once, with no patience. */
@Tag("long")
class WaitIT extends BehaviourTestBase {

  @Test
  void returnsOnlyOnceCopiesRowsAndDdlAreVisibleAndFailsOnAHeldTable() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, price numeric(9,2)); INSERT INTO t SELECT g, g FROM generate_series(1, 3000) g",
        "CREATE TABLE quiet (id int PRIMARY KEY); INSERT INTO quiet VALUES (1)",
        "CREATE TABLE keyless (n int); ALTER TABLE keyless REPLICA IDENTITY FULL; INSERT INTO keyless VALUES (1), (1)");
    settings.source.put("snapshot.max.rows.per.second", "1000");
    pipeline.launch();
    assertThat(pipeline.succeed("wait")).contains("visible in 3 tables");
    assertEqual("t", "quiet", "keyless");

    // None of these leaves a change in the stream. The last freezes a view.
    pg.execute(
        "CREATE TABLE fresh (id int PRIMARY KEY); INSERT INTO fresh VALUES (1)",
        "ALTER TABLE quiet ADD note text DEFAULT 'filled'",
        "ALTER TABLE keyless ALTER n TYPE text USING 'number ' || n");
    pipeline.succeed("wait", "fresh", "public.quiet", "keyless");
    assertEqual("fresh", "quiet", "keyless");

    if (pipeline instanceof ConnectPipeline connect) {
      SharedCluster.worker().rest().pause(connect.sink());
      pg.execute("ALTER TABLE quiet ADD late int DEFAULT 1");
      assertThat(fails(2, "wait", "--timeout", "4"))
          .contains("Not everything is visible after 4 s");
      SharedCluster.worker().rest().resume(connect.sink());
    }

    pg.execute("INSERT INTO t VALUES (0, 'NaN'); INSERT INTO quiet VALUES (2)");
    assertThat(fails(1, "wait")).contains("Table public.t is held", "t.price");
    pipeline.succeed("wait", "quiet");
    assertEqual("quiet");
  }

  /** Prints the milliseconds that the command takes, with the start of its JVM. */
  @Test
  @EnabledIfSystemProperty(named = "walhouse.wait.runs", matches = "\\d+")
  void timesAnIdleAndABusyPipeline() {
    pg.execute("CREATE TABLE t (id bigserial PRIMARY KEY, v text); INSERT INTO t (v) VALUES ('a')");
    startAndAwait("t");
    System.out.println(host + " idle: " + times());
    String insert = "INSERT INTO t (v) SELECT md5(g::text) FROM generate_series(1, 1000) g";
    long start = System.nanoTime();
    try (var writer = BackgroundWriter.repeating(pg, insert, Duration.ofMillis(90))) {
      writer.awaitRounds(20);
      List<Long> times = times();
      long rate = pg.number("SELECT max(id) FROM t") * 1_000_000_000 / (System.nanoTime() - start);
      System.out.println(host + " at " + rate + " rows a second: " + times);
    }
  }

  private List<Long> times() {
    List<Long> millis = new ArrayList<>();
    for (int run = Integer.getInteger("walhouse.wait.runs"); run > 0; run--) {
      long committed = pg.number("SELECT max(id) FROM t");
      long start = System.nanoTime();
      pipeline.succeed("wait");
      millis.add((System.nanoTime() - start) / 1_000_000);
      assertThat(ch.number("SELECT count() FROM t_current WHERE id <= " + committed))
          .isEqualTo(committed);
    }
    return millis.stream().sorted().toList();
  }

  private void assertEqual(String... tables) {
    Stream.of(tables).forEach(table -> Comparison.ofTable(pg, ch, table).assertEqual());
  }

  private String fails(int exitCode, String... arguments) {
    try (WalhouseProcess command = pipeline.command(arguments)) {
      assertThat(command.awaitExit()).as(command::output).isEqualTo(exitCode);
      return command.output();
    }
  }
}
