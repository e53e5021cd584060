package io.walhouse.it.model;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Server;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * One history: an application and an operator at work while faults strike. The seed fixes what each
 * of them does, but not how their steps interleave.
 */
final class Run implements AutoCloseable {
  private static final int WRITERS = 3;
  private static final Duration BETWEEN_FAULTS = Duration.ofSeconds(2);

  /** DDL on an idle table is noticed a little after the stream has caught up. */
  private static final Duration GRACE = Duration.ofSeconds(30);

  private final Counts counts = new Counts();
  private final Actors actors = new Actors();
  private final List<Runnable> deck = new ArrayList<>();
  private final PostgresDatabase postgres;
  private final ClickHouseDatabase clickHouse;
  private final TcpProxy toPostgres;
  private final TcpProxy toClickHouse;
  private final Random random;
  private final PrintWriter log;
  private final Application application;
  private final Operator operator;
  private final Subject walhouse;

  Run(
      PostgresDatabase postgres,
      ClickHouseDatabase clickHouse,
      long seed,
      Bug bug,
      PrintWriter log) {
    this.postgres = postgres;
    this.clickHouse = clickHouse;
    this.log = log;
    random = new Random(seed);
    toPostgres = TcpProxy.to(postgres.server().port());
    toClickHouse = TcpProxy.to(clickHouse.server().port());
    Map<String, String> environment = WalhouseProcess.environment(postgres, clickHouse);
    environment.put("DB_PORT", String.valueOf(toPostgres.port()));
    environment.put("CH_CONNECTION", clickHouse.url(toClickHouse));
    application = new Application(postgres, counts);
    operator = new Operator(environment.get("HTTP_PORT"), counts);
    walhouse = new Subject(environment, bug, log::println);
  }

  Counts counts() {
    return counts;
  }

  /** The first copy runs under writes, and is interrupted. */
  void begin() {
    for (int i = 0; i < WRITERS; i++) {
      actors.add(random.nextLong(), Duration.ofMillis(300), application::transact);
    }
    crashAt(CrashPoint.BETWEEN_CHUNKS);
    compare();
    actors.add(random.nextLong(), Duration.ofSeconds(4), application::migrate);
    actors.add(
        random.nextLong(),
        Duration.ofSeconds(4),
        own -> operator.act(own, application.eventfulTables()));
  }

  /** Faults are dealt from a shuffled deck, so that a short run has several kinds. */
  void strike() {
    if (deck.isEmpty()) {
      for (int i = 0; i < 3; i++) {
        deck.add(() -> crashAt(Actors.pick(random, List.of(CrashPoint.values()))));
      }
      deck.add(this::crashAnywhere);
      deck.add(this::crashWithRowsInFlight);
      deck.add(() -> crash("Postgres", postgres.server()));
      deck.add(() -> crash("ClickHouse", clickHouse.server()));
      deck.add(() -> cut("Postgres", toPostgres));
      deck.add(() -> cut("ClickHouse", toClickHouse));
      Collections.shuffle(deck, random);
    }
    Actors.dawdle(random, BETWEEN_FAULTS);
    deck.remove(0).run();
  }

  private void crashAt(CrashPoint point) {
    crashAt(point, 1 + random.nextInt(point.entries));
  }

  private void crashAt(CrashPoint point, int entry) {
    boolean reached = walhouse.killAndRestartAt(point, entry);
    note(reached ? "kills of Walhouse at " + point : "kills of Walhouse anywhere");
  }

  private void crashAnywhere() {
    walhouse.killAndRestart();
    note("kills of Walhouse anywhere");
  }

  /** Otherwise rows leave so quickly that a crash seldom finds any that an offset could pass. */
  private void crashWithRowsInFlight() {
    String alter = "ALTER TABLE " + Application.JOURNAL;
    String refusals = "SELECT sum(value) FROM system.errors WHERE name LIKE '%READ_ONLY'";
    long before = clickHouse.number(refusals);
    clickHouse.execute(alter + " MODIFY SETTING table_readonly = 1");
    Waits.await("a refused insert")
        .failFast(() -> walhouse.process().assertAlive())
        .until(() -> clickHouse.number(refusals) > before);

    crashAt(CrashPoint.AFTER_OFFSET, CrashPoint.AFTER_OFFSET.entries);
    clickHouse.execute(alter + " RESET SETTING table_readonly");
  }

  private void crash(String name, Server server) {
    walhouse.awaitStreaming();
    Actors.dawdle(random, BETWEEN_FAULTS);
    server.restart();
    note("kills of " + name);
  }

  /** Requests are carried out, but their answers never arrive. */
  private void cut(String name, TcpProxy proxy) {
    walhouse.awaitStreaming();
    proxy.hangReplies();
    Actors.dawdle(random, BETWEEN_FAULTS);
    proxy.cut();
    proxy.restore();
    note("cuts to " + name);
  }

  /** Lets Walhouse catch up, and then compares every value of every table. */
  void compare() {
    actors.whileStill(
        () -> {
          String caughtUp =
              "SELECT 1 FROM pg_replication_slots WHERE confirmed_flush_lsn >= '%s'"
                  .formatted(postgres.value("SELECT pg_logical_emit_message(true, 'model', '')"));
          Waits.await("Walhouse to catch up")
              .atMost(Duration.ofMinutes(5))
              .pollInterval(Duration.ofMillis(250))
              .failFast(() -> walhouse.process().assertAlive())
              .until(() -> operator.resumeAll() && !postgres.query(caughtUp).isEmpty());
          application.allTables().stream()
              .map(table -> Comparison.ofTable(postgres, clickHouse, table))
              .forEach(comparison -> comparison.awaitEqual(GRACE, walhouse.process()));
          note("comparisons");
        });
  }

  private void note(String event) {
    counts.add(event);
    log.println(LocalTime.now(ZoneOffset.UTC) + " MODEL " + event);
  }

  @Override
  public void close() {
    actors.close();
    walhouse.close();
    toPostgres.close();
    toClickHouse.close();
  }
}
