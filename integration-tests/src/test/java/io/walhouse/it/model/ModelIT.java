package io.walhouse.it.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.OnEachHost;
import io.walhouse.it.support.WalPositions;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The model is Postgres itself: whatever happens, ClickHouse must come to hold the same values. */
class ModelIT {
  private static final long SEED = Long.getLong("walhouse.model.seed", 1);
  private static final int MINUTES = Integer.getInteger("walhouse.model.minutes", 0);
  private static final int KILLS = Integer.getInteger("walhouse.model.kills", 8);
  private static final PlantedBug BUG =
      PlantedBug.valueOf(System.getProperty("walhouse.model.bug", "NONE"));
  private static final Map<String, String> POSTGRES = Map.of("deadlock_timeout", "100ms");

  @AutoClose static final BusyCores BUSY = new BusyCores();

  @OnEachHost
  void endsEqualToPostgresAfterAnyHistory(HostKind host) throws IOException {
    String name = "model-" + host.name().toLowerCase(Locale.ROOT) + "-" + SEED;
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
                BUG,
                events)) {
      Instant end = Instant.now().plusSeconds(60L * MINUTES);
      try {
        run.begin();
        do {
          run.round();
        } while (events.of("kills") < KILLS || Instant.now().isBefore(end));
      } catch (RuntimeException | AssertionError e) {
        events.note("failures", e.toString());
        throw e;
      } finally {
        System.out.println(name + ": " + events);
      }
      assertThat(events.of("commits")).isPositive();
      assertThat(events.of("reads")).isPositive();
    }
  }

  /** A point whose class was renamed would never be reached, and nobody would know. */
  @Test
  void everyCrashPointExists() throws Exception {
    try (var jar =
        new URLClassLoader(
            new URL[] {WalhouseProcess.jar().toUri().toURL()},
            ClassLoader.getPlatformClassLoader())) {
      for (CrashPoint point : CrashPoint.values()) {
        int dot = point.method.lastIndexOf('.');
        assertThat(
                jar.loadClass("io.walhouse." + point.method.substring(0, dot)).getDeclaredMethods())
            .as(point.method)
            .anyMatch(method -> method.getName().equals(point.method.substring(dot + 1)));
      }
    }
  }

  private static PostgresDatabase aheadInItsWal(PostgresServer server) {
    PostgresDatabase database = server.createDatabase();
    WalPositions.advancePast(database, 1 << 27);
    return database;
  }
}
