package io.walhouse.it.model;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.WalPositions;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The model is Postgres itself: whatever happens, ClickHouse must come to hold the same values. */
@Order(1)
class ModelIT {
  private static final long SEED = Long.getLong("walhouse.model.seed", 1);
  private static final int MINUTES = Integer.getInteger("walhouse.model.minutes", 0);
  private static final int KILLS = Integer.getInteger("walhouse.model.kills", 8);
  private static final Set<PlantedBug> BUGS =
      Stream.ofNullable(System.getProperty("walhouse.model.bug"))
          .map(PlantedBug::valueOf)
          .collect(toSet());
  private static final Map<String, String> POSTGRES = Map.of("deadlock_timeout", "100ms");

  @AutoClose static final BusyCores BUSY = new BusyCores();

  /** A renamed method fails here at once, and not minutes later as a point that is not reached. */
  @BeforeAll
  static void requireTheNamedMethods() {
    assertThat(
            Stream.concat(
                    Stream.of(CrashPoint.values()).map(point -> point.method),
                    Stream.of(PlantedBug.values()).map(bug -> bug.method))
                .filter(method -> !Unchecked.get(method::isInTheJar)))
        .as("methods that CrashPoint or PlantedBug names, but that walhouse.jar does not have")
        .isEmpty();
  }

  @OnEachHost
  void endsEqualToPostgresAfterAnyHistory(HostKind host) throws IOException {
    withRun(
        host,
        BUGS,
        host + "-" + SEED,
        (run, events) -> {
          Instant end = Instant.now().plusSeconds(60L * MINUTES);
          run.begin();
          do {
            run.round();
          } while (events.of("kills") < KILLS || Instant.now().isBefore(end));

          assertThat(events.of("commits")).isPositive();
          assertThat(events.of("reads")).isPositive();
          assertThat(CrashPoint.under(host))
              .as("crash points that were reached")
              .allMatch(
                  point ->
                      events.of("kills of Walhouse at " + point)
                              + events.of("passes through " + point)
                          > 0);
        });
  }

  @ParameterizedTest
  @EnumSource
  void catchesAPlantedBug(PlantedBug bug) throws IOException {
    String damagedTable =
        switch (bug) {
          case VERSIONS -> TriggerTable.NAME;
          case OFFSETS -> RandomApplication.JOURNAL;
        };
    withRun(
        HostKind.STANDALONE,
        Set.of(bug),
        "bug-" + bug,
        (run, events) -> {
          run.beginIdle();

          assertThatThrownBy(() -> run.expose(bug))
              .isInstanceOf(AssertionError.class)
              .hasMessageContainingAll("tables that differ", damagedTable + "_current disagree");
        });
  }

  private static void withRun(
      HostKind host, Set<PlantedBug> bugs, String title, BiConsumer<ModelRun, EventLog> test)
      throws IOException {
    String name = "model-" + title.toLowerCase(Locale.ROOT);
    try (var events = new EventLog(Path.of("target", name + ".log"));
        var first = PostgresServer.start(POSTGRES);
        var second = PostgresServer.start(POSTGRES);
        var clickHouse = ClickHouseServer.start();
        var run =
            new ModelRun(
                host,
                first.createDatabase(),
                aheadInItsWal(second),
                clickHouse.createDatabase(),
                SEED,
                bugs,
                events)) {
      try {
        test.accept(run, events);
      } catch (RuntimeException | AssertionError e) {
        events.note("failures", e.toString());
        throw e;
      } finally {
        System.out.println(name + ": " + events);
      }
    }
  }

  private static PostgresDatabase aheadInItsWal(PostgresServer server) {
    PostgresDatabase database = server.createDatabase();
    WalPositions.advancePast(database, 1 << 27);
    return database;
  }
}
