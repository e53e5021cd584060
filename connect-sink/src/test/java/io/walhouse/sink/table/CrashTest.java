package io.walhouse.sink.table;

import static io.walhouse.sink.Shapes.column;
import static io.walhouse.sink.Shapes.nullable;
import static io.walhouse.sink.Shapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Kind;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.sink.Host;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.client.ClickHouse;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stops a migration after each of its steps, and lets the next start finish it. */
class CrashTest {
  private static final Shape START =
      shape(
          "t",
          column(1, "id", Kind.INT32),
          column(2, "a", Kind.TEXT),
          column(3, "b", Kind.TEXT),
          column(4, "c", Kind.TEXT));

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aMigrationCanBeCutShortAnywhere(boolean widerKey) {
    Shape next =
        shape(
            "t",
            column(1, "id", widerKey ? Kind.INT64 : Kind.INT32),
            column(2, "b", Kind.TEXT),
            column(3, "a", Kind.TEXT),
            nullable(5, "c", Kind.TEXT));
    for (int taken = 1, all = 1; taken <= all; taken++) {
      try (Host host = new Host();
          ClickHouse server = new ClickHouse(new SinkConfig(host.settings))) {
        host.send(host.begin(START), host.insert(START, 1, "a", "b", "c"));
        host.crash();
        States states = new States(server);
        List<Step> steps =
            new Planner(
                    server, Rows.of(server), states, Target.of(next, server.database()), next, true)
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
    BiFunction<String, Kind, Shape> source =
        (name, key) -> {
          Shape own = shape(name, column(1, "id", key));
          return new Shape(
              own.origin(),
              own.columns(),
              own.key(),
              own.identity(),
              new Route(null, "t", name, false, append, false, List.of("id"), null));
        };
    Shape first = source.apply("first", Kind.INT32);
    Shape other = source.apply("other", Kind.INT32);
    Shape wider = source.apply("first", Kind.INT64);
    try (Host host = new Host();
        ClickHouse server = new ClickHouse(new SinkConfig(host.settings))) {
      host.send(host.begin(first), host.begin(other), host.insert(first, 1), host.insert(other, 2));
      List<Step> steps =
          new Planner(
                  server,
                  Rows.of(server),
                  new States(server),
                  Target.of(wider, server.database()),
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

  private static void take(List<Step> steps, ClickHouse server) {
    for (Step step : steps) {
      if (step instanceof Step.Alter alter) {
        server.execute(alter.sql());
      } else if (step instanceof Step.Remember remember) {
        new States(server)
            .save(
                new Catalog(server).entry(remember.table()).orElseThrow().id(),
                remember.source(),
                remember.state());
      }
    }
  }
}
