package io.walhouse.it.model;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Server;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * One history: two applications, an operator and a reader at work while faults strike. The seed
 * fixes what each of them does, but not how their steps interleave.
 */
final class ModelRun implements AutoCloseable {
  private static final Duration BETWEEN_FAULTS = Duration.ofSeconds(2);

  /** How long a faulty product gets to confirm a row that ClickHouse has refused. */
  private static final Duration TIME_TO_CONFIRM = Waits.PATIENCE.dividedBy(20);

  /** DDL on an idle table is noticed a little after the stream has caught up. */
  private static final Duration TIME_TO_CONVERGE = Waits.PATIENCE.dividedBy(2);

  private static final String SECOND_MAPPER =
      """
    {"data": [{"source_table": "customers"}, {"source_table": "calls"}, {"source_table": "ledger", "mode": "append"}]}""";

  private final WorkloadThreads actors = new WorkloadThreads();
  private final WorkloadThreads readers = new WorkloadThreads();
  private final Map<String, TcpProxy> proxies = new TreeMap<>();
  private final HostKind host;
  private final ClickHouseDatabase clickHouse;
  private final Random random;
  private final EventLog events;
  private final List<RandomApplication> applications;
  private final PipelineSettings settings;
  private final ExpectedHistory history;
  private final TriggerTable triggers;
  private final DebuggedHost walhouse;
  private final BackfillOperator operator;
  private final ViewChecker viewChecker;

  /** Each database is alone on its server. */
  ModelRun(
      HostKind host,
      PostgresDatabase first,
      PostgresDatabase second,
      ClickHouseDatabase clickHouse,
      long seed,
      Set<PlantedBug> bugs,
      EventLog events) {
    this.host = host;
    this.clickHouse = clickHouse;
    this.events = events;
    random = new Random(seed);
    applications =
        List.of(RandomApplication.first(first, events), RandomApplication.second(second, events));
    history = new ExpectedHistory(second, clickHouse);
    history.create();
    triggers = new TriggerTable(first, clickHouse);
    settings = new PipelineSettings(first, clickHouse);
    settings.addSource(second).mapper = SECOND_MAPPER;
    for (PipelineSettings source : settings.sources()) {
      source.source.put(
          "database.port", String.valueOf(proxy(nameOf(source), source.postgres.server()).port()));
    }
    settings.sink.put("clickhouse.url", clickHouse.url(proxy("ClickHouse", clickHouse.server())));
    walhouse =
        host == HostKind.STANDALONE
            ? new DebuggedStandalone(settings, bugs, events)
            : new DebuggedWorker(settings, bugs, events);
    operator = new BackfillOperator(walhouse, events);
    viewChecker = new ViewChecker(clickHouse, events);
  }

  private String nameOf(PipelineSettings source) {
    return source == settings ? "the first Postgres" : "the second Postgres";
  }

  private TcpProxy proxy(String name, Server server) {
    return proxies.computeIfAbsent(name, absent -> TcpProxy.to(server.port()));
  }

  /** The first copy runs under writes, and is interrupted. */
  void begin() {
    RandomApplication first = applications.get(0);
    RandomApplication second = applications.get(1);
    for (RandomApplication writer : List.of(first, first, first, second, second)) {
      actors.add(
          random.nextLong(), Duration.ofMillis(writer == first ? 300 : 600), writer::transact);
    }
    walhouse.start();
    crashAt(CrashPoint.BETWEEN_CHUNKS);
    walhouse.awaitStreaming();
    compare(TIME_TO_CONVERGE);
    if (host == HostKind.CONNECT) {
      CrashPoint.under(host).forEach(this::passThrough);
    }
    second.alsoWrite(ModelTable.LEDGER);
    viewChecker.watch(views());
    readers.add(random.nextLong(), Duration.ofMillis(200), viewChecker::read);
    actors.add(random.nextLong(), Duration.ofSeconds(4), first::migrate);
    actors.add(
        random.nextLong(),
        Duration.ofSeconds(host == HostKind.STANDALONE ? 6 : 15),
        own -> {
          int source = own.nextInt(applications.size());
          operator.act(
              own, settings.sources().get(source), applications.get(source).eventfulTables());
        });
  }

  /** In place of {@link #begin}: only the first copy, with nothing random at work. */
  void beginIdle() {
    walhouse.start();
    walhouse.awaitStreaming();
    compare(TIME_TO_CONVERGE);
  }

  /** Takes the one step of a round that exposes the bug, and compares, which should fail. */
  void expose(PlantedBug bug) {
    switch (bug) {
      case VERSIONS -> triggers.fire(TriggerTable.Action.WRITES);
      case OFFSETS -> crashWithRowsInFlight(Waits.PATIENCE);
    }
    // There was no DDL, so nothing is on its way once the slots have caught up.
    compare(Duration.ofSeconds(1));
  }

  /**
   * One fault of every kind, in a random order, and then a comparison. The standalone is killed at
   * every crash point. A worker is slow to start, so it is killed at one.
   */
  void round() {
    List<Runnable> faults = new ArrayList<>();
    List<CrashPoint> points = CrashPoint.under(host);
    if (host == HostKind.CONNECT) {
      points = List.of(WorkloadThreads.pick(random, points));
    }
    points.forEach(point -> faults.add(() -> crashAt(point)));
    faults.add(this::crashAnywhere);
    faults.add(() -> crashWithRowsInFlight(TIME_TO_CONFIRM));
    faults.add(this::copyTheSecondDatabase);
    settings
        .sources()
        .forEach(
            source -> faults.add(() -> crash(nameOf(source), source.postgres.server()::restart)));
    faults.add(() -> crash("ClickHouse", () -> viewChecker.excuse(clickHouse.server()::restart)));
    walhouse.ownServers().forEach((name, server) -> faults.add(() -> crash(name, server::restart)));
    proxies.forEach((name, proxy) -> faults.add(() -> cut(name, proxy)));
    Collections.shuffle(faults, random);
    for (Runnable fault : faults) {
      WorkloadThreads.pauseRandomly(random, BETWEEN_FAULTS);
      fault.run();
      actors.check();
      readers.check();
    }
    compare(TIME_TO_CONVERGE);
    readers.check();
  }

  /** So that even a short run copies the log and the shared tables again. */
  private void copyTheSecondDatabase() {
    actors.whilePaused(
        () ->
            walhouse
                .await("a backfill")
                .until(
                    () ->
                        operator.start(
                            settings.sources().get(1), applications.get(1).eventfulTables(), 50)));
  }

  private void crashAt(CrashPoint point) {
    walhouse.killAndRestartAt(
        point, 1 + random.nextInt(point.entries), () -> triggers.fireIfReplicated(point.trigger));
    events.note("kills of Walhouse at " + point);
  }

  private void passThrough(CrashPoint point) {
    walhouse.passThrough(point, () -> triggers.fireIfReplicated(point.trigger));
    events.note("passes through " + point);
  }

  private void crashAnywhere() {
    walhouse.assertHealthy();
    walhouse.killAndRestart();
    events.note("kills of Walhouse anywhere");
  }

  /**
   * Has ClickHouse refuse a row, and kills Walhouse once the slot has passed that row. Under
   * Connect it may, since the row is in Kafka. A correct standalone does not, and is killed at the
   * limit.
   */
  private void crashWithRowsInFlight(Duration limit) {
    String alter = "ALTER TABLE " + RandomApplication.JOURNAL;
    String refusals = "SELECT sum(value) FROM system.errors WHERE name LIKE '%READ_ONLY'";
    long before = clickHouse.number(refusals);
    clickHouse.execute(alter + " MODIFY SETTING table_readonly = 1");
    settings.postgres.execute("INSERT INTO " + RandomApplication.JOURNAL + " (n) VALUES (0)");
    BooleanSupplier confirmed = slotPassesThePresent(settings.postgres);
    walhouse.await("a refused insert").until(() -> clickHouse.number(refusals) > before);
    Instant deadline = Instant.now().plus(limit);
    walhouse
        .await("the slot, or the limit")
        .atMost(limit.plus(Waits.PATIENCE))
        .until(() -> confirmed.getAsBoolean() || Instant.now().isAfter(deadline));
    walhouse.killAndRestart();
    events.note("kills of Walhouse with rows in flight");
    clickHouse.execute(alter + " RESET SETTING table_readonly");
  }

  private void crash(String name, Runnable restart) {
    walhouse.awaitStreaming();
    WorkloadThreads.pauseRandomly(random, BETWEEN_FAULTS);
    restart.run();
    events.note("kills of " + name);
  }

  /** Requests are carried out, but their answers never arrive. */
  private void cut(String name, TcpProxy proxy) {
    walhouse.awaitStreaming();
    proxy.hangReplies();
    WorkloadThreads.pauseRandomly(random, BETWEEN_FAULTS);
    proxy.cut();
    proxy.restore();
    events.note("cuts to " + name);
  }

  /** Lets Walhouse catch up, and then compares every value of every table. */
  private void compare(Duration grace) {
    actors.whilePaused(
        () -> {
          applications.forEach(application -> awaitSlot(application.postgres));
          walhouse
              .await("the backfills")
              .atMost(Waits.PATIENCE.multipliedBy(3))
              .until(operator::resumeAll);
          walhouse.awaitDelivery();
          var check = new EqualityCheck(clickHouse, walhouse, events);
          List<EqualityCheck.Case> cases = new ArrayList<>();
          for (String table : List.of(RandomApplication.JOURNAL, TriggerTable.NAME)) {
            cases.add(check.of(settings.postgres, table, table + "_current"));
          }
          views()
              .forEach(
                  view ->
                      cases.add(
                          check.of(view.application().postgres, view.table().name(), view.rows())));
          cases.add(
              new EqualityCheck.Case(
                  ModelTable.LEDGER.name(), history.postgres(), history.comparison()));
          check.requireEqual(cases, grace);
          viewChecker.watch(views());
          events.note("comparisons");
        });
  }

  private void awaitSlot(PostgresDatabase postgres) {
    walhouse
        .await("Walhouse to catch up")
        .atMost(Waits.PATIENCE.multipliedBy(3))
        .until(slotPassesThePresent(postgres)::getAsBoolean);
  }

  /** Marks the WAL now, and tells later whether the slot has confirmed the mark. */
  private static BooleanSupplier slotPassesThePresent(PostgresDatabase postgres) {
    String passed =
        "SELECT 1 FROM pg_replication_slots WHERE confirmed_flush_lsn >= '%s'"
            .formatted(postgres.value("SELECT pg_logical_emit_message(true, 'model', '')"));
    return () -> !postgres.query(passed).isEmpty();
  }

  private List<ViewChecker.View> views() {
    return applications.stream()
        .flatMap(
            application ->
                application.written().stream()
                    .map(table -> new ViewChecker.View(application, table)))
        .toList();
  }

  @Override
  public void close() {
    actors.close();
    readers.close();
    walhouse.close();
    proxies.values().forEach(TcpProxy::close);
  }
}
