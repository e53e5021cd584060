package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.adopted;
import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.inPipeline;
import static io.walhouse.sink.TestShapes.routed;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.config.SinkConfig;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tables of the same name in two databases, whose positions have nothing to do with each other. */
class PipelinesTest {
  private static final Shape T =
      shape("t", column(1, "id", ValueKind.INT32), column(2, "name", ValueKind.TEXT));

  @AutoClose private final SinkTaskDriver eu = new SinkTaskDriver();
  @AutoClose private final SinkTaskDriver us = new SinkTaskDriver(eu.db);

  private static void copy(SinkTaskDriver host, Shape shape, Object... row) {
    host.put(host.begin(shape));
    Change sweep = host.control(shape, Op.SWEEP);
    host.send(host.change(shape, Op.READ, null, TestShapes.row(row)), sweep);
  }

  @Test
  void listedPipelinesShareATableThoughTheyStartAtOnce() {
    List.of(eu, us).forEach(host -> host.settings.put(SinkConfig.SHARED_SOURCES, "eu,us"));
    eu.lsn = 1_000_000;
    Shape first = adopted(inPipeline(T, "eu"), eu.lsn, true);
    Shape second = adopted(inPipeline(T, "us"), us.lsn, true);

    CompletableFuture<Void> beside = CompletableFuture.runAsync(() -> copy(eu, first, 1, "eu"));
    copy(us, second, 1, "us");
    beside.join();
    eu.send(eu.insert(first, 2, "eu"));
    assertThat(eu.rows("(SELECT id, name, _source FROM t FINAL)"))
        .containsExactly("1 eu eu/public.t", "1 us us/public.t", "2 eu eu/public.t");

    copy(eu, first, 3, "eu");
    assertThat(eu.rows("t_current")).containsExactly("1 us", "3 eu");
  }

  @Test
  void anyOtherIsRefused() {
    copy(eu, inPipeline(T, "eu"), 1, "eu");

    us.refuses(us.begin(inPipeline(T, "us"))).hasMessageContaining("shared.sources=eu,us");
  }

  @Test
  void aConstantTellsThemApartInAUsersTable() {
    eu.db.execute(
        "CREATE TABLE t (region String, id Int32, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY (region, id)");
    Function<String, Shape> in =
        region ->
            inPipeline(
                shape(
                    "t",
                    column(0, "id", ValueKind.INT32),
                    new Column(
                        "region",
                        DataType.of(ValueKind.TEXT),
                        false,
                        0,
                        null,
                        Column.Tie.CONSTANT,
                        region)),
                region);
    eu.lsn = 1_000_000;
    copy(eu, in.apply("eu"), 1, "eu");
    copy(us, in.apply("us"), 1, "us");

    copy(eu, in.apply("eu"), 2, "eu");
    assertThat(eu.rows("(SELECT region, id FROM t FINAL)")).containsExactly("eu 2", "us 1");
    us.send(us.control(in.apply("us"), Op.TRUNCATE));
    assertThat(eu.rows("(SELECT region, id FROM t FINAL)")).containsExactly("eu 2");
  }

  @Test
  void twoServersUnderOnePrefixAreRefused() {
    copy(eu, adopted(T, eu.lsn, true), 1, "eu");
    us.lsn = 1_000_000;

    us.refuses(
            us.begin(
                new Shape(
                    T.origin(),
                    T.columns(),
                    T.key(),
                    T.identity(),
                    T.route(),
                    new ShapeRevision("2", 1, us.lsn, true))))
        .hasMessageContaining("two Postgres servers");
  }

  @Test
  void soIsOneWhoseSinkKeepsItsStatesElsewhere() {
    copy(eu, inPipeline(T, "eu"), 1, "eu");
    try (SinkTaskDriver other = new SinkTaskDriver()) {
      Shape qualified =
          routed(
              inPipeline(T, "us"),
              new Route(eu.db.name(), "t", null, false, false, false, List.of(), null));

      other.refuses(other.begin(qualified)).hasMessageContaining("the same database");
    }
  }
}
