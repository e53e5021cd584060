package io.walhouse.it.model;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.Settings;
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
final class Run implements AutoCloseable {
  private static final Duration BETWEEN_FAULTS = Duration.ofSeconds(2);
  private static final String SECOND_MAPPER =
      """
    {"data": [{"source_table": "customers"}, {"source_table": "calls"}, {"source_table": "ledger", "mode": "append"}]}""";

  private final Actors actors = new Actors();
  private final Actors readers = new Actors();
  private final Map<String, TcpProxy> proxies = new TreeMap<>();
  private final Host host;
  private final ClickHouseDatabase clickHouse;
  private final Random random;
  private final Diary diary;
  private final List<Application> applications;
  private final Settings settings;
  private final Log log;
  private final Subject walhouse;
  private final Operator operator;
  private final Reader reader;

  /** Each database is alone on its server. */
  Run(
      Host host,
      PostgresDatabase first,
      PostgresDatabase second,
      ClickHouseDatabase clickHouse,
      long seed,
      Bug bug,
      Diary diary) {
    this.host = host;
    this.clickHouse = clickHouse;
    this.diary = diary;
    random = new Random(seed);
    applications = List.of(Application.first(first, diary), Application.second(second, diary));
    log = new Log(second, clickHouse);
    log.create();
    settings = new Settings(first, clickHouse);
    settings.addSource(second).mapper = SECOND_MAPPER;
    for (Settings source : settings.sources()) {
      source.source.put(
          "database.port", String.valueOf(proxy(nameOf(source), source.postgres.server()).port()));
    }
    settings.sink.put("clickhouse.url", clickHouse.url(proxy("ClickHouse", clickHouse.server())));
    walhouse =
        host == Host.STANDALONE
            ? new StandaloneSubject(settings, bug, diary)
            : new ConnectSubject(settings, bug, diary);
    operator = new Operator(walhouse, diary);
    reader = new Reader(clickHouse, diary);
  }

  private String nameOf(Settings source) {
    return source == settings ? "the first Postgres" : "the second Postgres";
  }

  private TcpProxy proxy(String name, Server server) {
    return proxies.computeIfAbsent(name, absent -> TcpProxy.to(server.port()));
  }

  /** The first copy runs under writes, and is interrupted. */
  void begin() {
    Application first = applications.get(0);
    Application second = applications.get(1);
    for (Application writer : List.of(first, first, first, second, second)) {
      actors.add(
          random.nextLong(), Duration.ofMillis(writer == first ? 300 : 600), writer::transact);
    }
    walhouse.start();
    crashAt(CrashPoint.BETWEEN_CHUNKS);
    walhouse.awaitStreaming();
    compare();
    second.alsoWrite(Table.LEDGER);
    reader.watch(views());
    readers.add(random.nextLong(), Duration.ofMillis(200), reader::read);
    actors.add(random.nextLong(), Duration.ofSeconds(4), first::migrate);
    actors.add(
        random.nextLong(),
        Duration.ofSeconds(host == Host.STANDALONE ? 6 : 15),
        own -> {
          int source = own.nextInt(applications.size());
          operator.act(
              own, settings.sources().get(source), applications.get(source).eventfulTables());
        });
  }

  /** One fault of every kind, in a random order, and then a comparison. */
  void round() {
    List<Runnable> deck = new ArrayList<>();
    for (int i = host == Host.STANDALONE ? 3 : 1; i > 0; i--) {
      deck.add(() -> crashAt(Actors.pick(random, CrashPoint.under(host))));
    }
    deck.add(this::crashAnywhere);
    deck.add(this::crashWithRowsInFlight);
    deck.add(this::copyTheSecondDatabase);
    settings
        .sources()
        .forEach(
            source -> deck.add(() -> crash(nameOf(source), source.postgres.server()::restart)));
    deck.add(() -> crash("ClickHouse", () -> reader.excuse(clickHouse.server()::restart)));
    walhouse.ownServers().forEach((name, server) -> deck.add(() -> crash(name, server::restart)));
    proxies.forEach((name, proxy) -> deck.add(() -> cut(name, proxy)));
    Collections.shuffle(deck, random);
    for (Runnable fault : deck) {
      Actors.dawdle(random, BETWEEN_FAULTS);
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
    diary.note(reached ? "kills of Walhouse at " + point : "kills of Walhouse anywhere");
  }

  private void crashAnywhere() {
    walhouse.assertHealthy();
    walhouse.killAndRestart();
    diary.note("kills of Walhouse anywhere");
  }

  /** Otherwise rows leave so quickly that a crash seldom finds any that an offset could pass. */
  private void crashWithRowsInFlight() {
    String alter = "ALTER TABLE " + Application.JOURNAL;
    String refusals = "SELECT sum(value) FROM system.errors WHERE name LIKE '%READ_ONLY'";
    long before = clickHouse.number(refusals);
    clickHouse.execute(alter + " MODIFY SETTING table_readonly = 1");
    walhouse.await("a refused insert").until(() -> clickHouse.number(refusals) > before);
    crashAt(CrashPoint.AFTER_OFFSET, CrashPoint.AFTER_OFFSET.entries);
    clickHouse.execute(alter + " RESET SETTING table_readonly");
  }

  private void crash(String name, Runnable restart) {
    walhouse.awaitStreaming();
    Actors.dawdle(random, BETWEEN_FAULTS);
    restart.run();
    diary.note("kills of " + name);
  }

  /** Requests are carried out, but their answers never arrive. */
  private void cut(String name, TcpProxy proxy) {
    walhouse.awaitStreaming();
    proxy.hangReplies();
    Actors.dawdle(random, BETWEEN_FAULTS);
    proxy.cut();
    proxy.restore();
    diary.note("cuts to " + name);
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
          var judge = new Judge(clickHouse, walhouse, diary);
          List<Judge.Case> cases = new ArrayList<>();
          cases.add(
              judge.of(settings.postgres, Application.JOURNAL, Application.JOURNAL + "_current"));
          views()
              .forEach(
                  view ->
                      cases.add(
                          judge.of(view.application().postgres, view.table().name(), view.rows())));
          cases.add(new Judge.Case(Table.LEDGER.name(), log.postgres(), log.comparison()));
          // DDL on an idle table is noticed a little after the stream has caught up.
          judge.requireEqual(cases, Waits.PATIENCE.dividedBy(2));
          reader.watch(views());
          diary.note("comparisons");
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

  private List<Reader.View> views() {
    return applications.stream()
        .flatMap(
            application ->
                application.written().stream().map(table -> new Reader.View(application, table)))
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
