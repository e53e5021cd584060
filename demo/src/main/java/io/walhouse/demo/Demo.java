package io.walhouse.demo;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Database;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Replicates a sample shop between throwaway servers, and shows that both sides agree. */
@Command(
    name = "walhouse demo",
    description =
        "Replicates a live sample load from a throwaway Postgres to a throwaway ClickHouse.")
public final class Demo implements Callable<Integer> {
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final String ROW = "%-32s %-32s %s%n";

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "Stop after N seconds of load, not at Ctrl-C.")
  long seconds = Long.MAX_VALUE;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Demo()).execute(arguments));
  }

  @Override
  public Integer call() {
    var cleanup = new CloseStack();
    try (cleanup) {
      run(cleanup);
      return 0;
    } catch (RuntimeException | AssertionError e) {
      // Ctrl-C reaches the servers too, and whatever was using them then fails.
      if (!cleanup.interrupted()) {
        System.err.println(e.getMessage());
      }
      return 1;
    }
  }

  private void run(CloseStack cleanup) {
    System.out.println("Starting Postgres and ClickHouse...");
    PostgresServer postgres = cleanup.add(PostgresServer.start());
    ClickHouseServer clickHouse = cleanup.add(ClickHouseServer.start());
    postgres.database("postgres").execute("CREATE DATABASE shop");
    clickHouse.database("system").execute("CREATE DATABASE shop");
    PostgresDatabase source = postgres.database("shop");
    ClickHouseDatabase target = clickHouse.database("shop");
    var shop = new SampleShop(source);
    shop.open();

    System.out.println("Starting Walhouse, which first copies the rows that exist...");
    var environment = WalhouseProcess.environment(source, target);
    var walhouse = cleanup.add(WalhouseProcess.start(environment, "run"));
    walhouse.awaitOutput(WalhouseProcess.STREAMING);
    System.out.println(instructions(source, target, environment));

    System.out.printf(ROW, "Postgres", "ClickHouse", "All rows compared");
    SampleShop.TABLES.forEach(
        table -> Comparison.ofTable(source, target, table).awaitEqual(walhouse));
    showAgreement(source, target, walhouse);
    long start = System.nanoTime();
    while (Duration.ofNanos(System.nanoTime() - start).toSeconds() < seconds) {
      shop.trade();
      showAgreement(source, target, walhouse);
    }
  }

  private static String instructions(
      PostgresDatabase source, ClickHouseDatabase target, Map<String, String> environment) {
    PostgresServer postgres = source.server();
    ClickHouseServer clickHouse = target.server();
    return """

        Orders are now being placed, changed and deleted. Watch them on the status page:

          http://127.0.0.1:%s/

        From another terminal, change Postgres:

          psql postgresql://%s:%s@%s:%d/%s -c "UPDATE customers SET name = 'Ada' WHERE id = 1"

        and see it in ClickHouse:

          curl 'http://%s:%s@%s:%d/?database=%s' -d 'SELECT * FROM customers_current WHERE id = 1'

        Ctrl-C stops everything and removes the data.
        """
        .formatted(
            environment.get("HTTP_PORT"),
            postgres.user(),
            postgres.password(),
            postgres.host(),
            postgres.port(),
            source.name(),
            clickHouse.user(),
            clickHouse.password(),
            clickHouse.host(),
            clickHouse.port(),
            target.name());
  }

  /** A visitor may cause a hold, which the demo outlasts, or a failure, which ends it. */
  private static void showAgreement(
      PostgresDatabase source, ClickHouseDatabase target, WalhouseProcess walhouse) {
    List<String> differing =
        SampleShop.TABLES.stream()
            .filter(table -> !agrees(Comparison.ofTable(source, target, table), walhouse))
            .toList();
    if (!walhouse.isAlive()) {
      throw new IllegalStateException(
          "Walhouse has stopped. Its last words were:\n"
              + walhouse.output().lines().reduce("", (earlier, line) -> line));
    }
    System.out.printf(
        ROW,
        totals(source, "orders"),
        totals(target, "orders_current"),
        differing.isEmpty()
            ? "equal, value for value"
            : "not equal: " + String.join(", ", differing) + ". See the status page.");
  }

  private static boolean agrees(Comparison comparison, WalhouseProcess walhouse) {
    try {
      comparison.awaitEqual(PATIENCE, walhouse);
      return true;
    } catch (AssertionError | RuntimeException differsOrStopped) {
      return false;
    }
  }

  private static String totals(Database database, String orders) {
    List<String> row =
        database.query("SELECT count(*), coalesce(sum(amount), 0) FROM " + orders).get(0);
    return "%s orders worth %.2f".formatted(row.get(0), Double.parseDouble(row.get(1)));
  }
}
