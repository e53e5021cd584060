package io.walhouse.sink.table;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.SinkTaskDriver;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.migrate.MigrationPlanner;
import io.walhouse.sink.migrate.MigrationStep;
import io.walhouse.sink.state.SourcesTable;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stops a migration after each of its steps, and lets the next start finish it. */
class DestinationCrashTest {
  private static final Shape START =
      shape(
          "t",
          column(1, "id", ValueKind.INT32),
          column(2, "a", ValueKind.TEXT),
          column(3, "b", ValueKind.TEXT),
          column(4, "c", ValueKind.TEXT));

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMigrationCanBeCutShortAnywhere(boolean widerKey) {
    Shape next =
        shape(
            "t",
            column(1, "id", widerKey ? ValueKind.INT64 : ValueKind.INT32),
            column(2, "b", ValueKind.TEXT),
            column(3, "a", ValueKind.TEXT),
            nullable(5, "c", ValueKind.TEXT));
    for (int taken = 1, all = 1; taken <= all; taken++) {
      try (SinkTaskDriver host = new SinkTaskDriver();
          ClickHouseClient server = new ClickHouseClient(new SinkConfig(host.settings))) {
        host.send(host.begin(START), host.insert(START, 1, "a", "b", "c"));
        host.crash();
        SourcesTable sourcesTable = new SourcesTable(server);
        List<MigrationStep> steps =
            new MigrationPlanner(
                    server,
                    CatalogRows.of(server),
                    sourcesTable,
                    ClickHouseTableName.of(next, server.database()),
                    next,
                    true)
                .plan()
                .steps();
        all = steps.size();
        take(steps.subList(0, taken), server);

        host.send(host.control(next, Op.SHAPE));

        assertThat(host.rows("(SELECT id, a, b, c FROM t_current)"))
            .as("after %d steps", taken)
            .containsExactly("1 b a null");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRebuildThatIsCutShortAfterTheSwapKeepsWhatAnotherSourceWrote(boolean append) {
    BiFunction<String, ValueKind, Shape> source =
        (name, key) -> {
          Shape own = shape(name, column(1, "id", key));
          return new Shape(
              own.origin(),
              own.columns(),
              own.key(),
              own.identity(),
              new Route(null, "t", name, false, append, false, List.of("id"), null));
        };
    Shape first = source.apply("first", ValueKind.INT32);
    Shape other = source.apply("other", ValueKind.INT32);
    Shape wider = source.apply("first", ValueKind.INT64);
    try (SinkTaskDriver host = new SinkTaskDriver();
        ClickHouseClient server = new ClickHouseClient(new SinkConfig(host.settings))) {
      host.send(host.begin(first), host.begin(other), host.insert(first, 1), host.insert(other, 2));
      List<MigrationStep> steps =
          new MigrationPlanner(
                  server,
                  CatalogRows.of(server),
                  new SourcesTable(server),
                  ClickHouseTableName.of(wider, server.database()),
                  wider,
                  true)
              .plan()
              .steps();
      int swap =
          IntStream.range(0, steps.size())
              .filter(i -> steps.get(i).toString().contains("EXCHANGE"))
              .findFirst()
              .orElseThrow();
      take(steps.subList(0, swap), server);
      host.send(host.insert(other, 3));
      take(steps.subList(swap, swap + 1), server);
      host.crash();

      host.send(host.control(other, Op.SHAPE));

      assertThat(host.rows("(SELECT id FROM t" + (append ? ")" : " FINAL)")))
          .containsExactly("1", "2", "3");
      assertThat(
              host.rows(
                  "(SELECT name FROM system.tables WHERE database = currentDatabase() AND name LIKE 't%')"))
          .containsExactly("t", "t_current");
    }
  }

  private static void take(List<MigrationStep> steps, ClickHouseClient server) {
    for (MigrationStep step : steps) {
      if (step instanceof MigrationStep.Alter alter) {
        server.execute(alter.sql());
      } else if (step instanceof MigrationStep.Remember remember) {
        new SourcesTable(server)
            .save(
                new ClickHouseCatalog(server).entry(remember.table()).orElseThrow().id(),
                remember.source(),
                remember.state());
      }
    }
  }
}
