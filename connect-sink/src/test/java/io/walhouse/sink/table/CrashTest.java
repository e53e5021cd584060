package io.walhouse.sink.table;

import static io.walhouse.sink.Shapes.column;
import static io.walhouse.sink.Shapes.nullable;
import static io.walhouse.sink.Shapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Kind;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.sink.Host;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.client.ClickHouse;
import java.util.List;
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
        for (Step step : steps.subList(0, taken)) {
          if (step instanceof Step.Alter alter) {
            server.execute(alter.sql());
          } else if (step instanceof Step.Remember remember) {
            states.save(
                new Catalog(server).entry(remember.table()).orElseThrow().id(),
                remember.source(),
                remember.state());
          }
        }

        host.send(host.control(next, Op.SHAPE));

        assertThat(host.rows("(SELECT id, a, b, c FROM t_current)"))
            .as("after %d steps", taken)
            .containsExactly("1 b a null");
      }
    }
  }
}
