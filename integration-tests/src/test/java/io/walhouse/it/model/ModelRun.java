package io.walhouse.it.model;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Server;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * One history: two applications, an operator and a reader at work while faults strike. The seed
 * fixes what each of them does, but not how their steps interleave.
 */
final class ModelRun implements AutoCloseable {
  private static final Duration BETWEEN_FAULTS = Duration.ofSeconds(2);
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
      PlantedBug bug,
      EventLog events) {
    this.host = host;
    this.clickHouse = clickHouse;
    this.events = events;
    random = new Random(seed);
    applications =
        List.of(RandomApplication.first(first, events), RandomApplication.second(second, events));
    history = new ExpectedHistory(second, clickHouse);
    history.create();
    settings = new PipelineSettings(first, clickHouse);
    settings.addSource(second).mapper = SECOND_MAPPER;
    for (PipelineSettings source : settings.sources()) {
      source.source.put(
          "database.port", String.valueOf(proxy(nameOf(source), source.postgres.server()).port()));
    }
    settings.sink.put("clickhouse.url", clickHouse.url(proxy("ClickHouse", clickHouse.server())));
    walhouse =
        host == HostKind.STANDALONE
            ? new DebuggedStandalone(settings, bug, events)
            : new DebuggedWorker(settings, bug, events);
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
    compare();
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

  /** One fault of every kind, in a random order, and then a comparison. */
  void round() {
    List<Runnable> deck = new ArrayList<>();
    for (int i = host == HostKind.STANDALONE ? 3 : 1; i > 0; i--) {
      deck.add(() -> crashAt(WorkloadThreads.pick(random, CrashPoint.under(host))));
    }
    deck.add(this::crashAnywhere);
    deck.add(this::crashWithRowsInFlight);
    deck.add(this::copyTheSecondDatabase);
    settings
        .sources()
        .forEach(
            source -> deck.add(() -> crash(nameOf(source), source.postgres.server()::restart)));
    deck.add(() -> crash("ClickHouse", () -> viewChecker.excuse(clickHouse.server()::restart)));
    walhouse.ownServers().forEach((name, server) -> deck.add(() -> crash(name, server::restart)));
    proxies.forEach((name, proxy) -> deck.add(() -> cut(name, proxy)));
    Collections.shuffle(deck, random);
    for (Runnable fault : deck) {
      WorkloadThreads.dawdle(random, BETWEEN_FAULTS);
      fault.run();
      actors.check();
      readers.check();
    }
    compare();
    readers.check();
  }

  /** So that even a short run copies the log and the shared tables again. */
  private void copyTheSecondDatabase() {
    actors.whileStill(
        () ->
            walhouse
                .await("a backfill")
                .until(
                    () ->
                        operator.start(
                            settings.sources().get(1), applications.get(1).eventfulTables(), 50)));
  }

  private void crashAt(CrashPoint point) {
    crashAt(point, 1 + random.nextInt(point.entries));
  }

  private void crashAt(CrashPoint point, int entry) {
    boolean reached = walhouse.killAndRestartAt(point, entry);
    events.note(reached ? "kills of Walhouse at " + point : "kills of Walhouse anywhere");
  }

  private void crashAnywhere() {
    walhouse.assertHealthy();
    walhouse.killAndRestart();
    events.note("kills of Walhouse anywhere");
  }

  /** Otherwise rows leave so quickly that a crash seldom finds any that an offset could pass. */
  private void crashWithRowsInFlight() {
    String alter = "ALTER TABLE " + RandomApplication.JOURNAL;
    String refusals = "SELECT sum(value) FROM system.errors WHERE name LIKE '%READ_ONLY'";
    long before = clickHouse.number(refusals);
    clickHouse.execute(alter + " MODIFY SETTING table_readonly = 1");
    walhouse.await("a refused insert").until(() -> clickHouse.number(refusals) > before);
    crashAt(CrashPoint.AFTER_OFFSET, CrashPoint.AFTER_OFFSET.entries);
    clickHouse.execute(alter + " RESET SETTING table_readonly");
  }

  private void crash(String name, Runnable restart) {
    walhouse.awaitStreaming();
    WorkloadThreads.dawdle(random, BETWEEN_FAULTS);
    restart.run();
    events.note("kills of " + name);
  }

  /** Requests are carried out, but their answers never arrive. */
  private void cut(String name, TcpProxy proxy) {
    walhouse.awaitStreaming();
    proxy.hangReplies();
    WorkloadThreads.dawdle(random, BETWEEN_FAULTS);
    proxy.cut();
    proxy.restore();
    events.note("cuts to " + name);
  }

  /** Lets Walhouse catch up, and then compares every value of every table. */
  private void compare() {
    actors.whileStill(
        () -> {
          applications.forEach(application -> awaitSlot(application.postgres));
          walhouse
              .await("the backfills")
              .atMost(Waits.PATIENCE.multipliedBy(3))
              .until(operator::resumeAll);
          walhouse.awaitDelivery();
          var check = new EqualityCheck(clickHouse, walhouse, events);
          List<EqualityCheck.Case> cases = new ArrayList<>();
          cases.add(
              check.of(
                  settings.postgres,
                  RandomApplication.JOURNAL,
                  RandomApplication.JOURNAL + "_current"));
          views()
              .forEach(
                  view ->
                      cases.add(
                          check.of(view.application().postgres, view.table().name(), view.rows())));
          cases.add(
              new EqualityCheck.Case(
                  ModelTable.LEDGER.name(), history.postgres(), history.comparison()));
          // DDL on an idle table is noticed a little after the stream has caught up.
          check.requireEqual(cases, Waits.PATIENCE.dividedBy(2));
          viewChecker.watch(views());
          events.note("comparisons");
        });
  }

  private void awaitSlot(PostgresDatabase postgres) {
    String caughtUp =
        "SELECT 1 FROM pg_replication_slots WHERE confirmed_flush_lsn >= '%s'"
            .formatted(postgres.value("SELECT pg_logical_emit_message(true, 'model', '')"));
    walhouse
        .await("Walhouse to catch up")
        .atMost(Waits.PATIENCE.multipliedBy(3))
        .until(() -> !postgres.query(caughtUp).isEmpty());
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
