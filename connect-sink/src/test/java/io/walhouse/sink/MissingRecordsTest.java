package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.into;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.routed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MissingRecordsTest {
  private static final Shape T = shape("t", column(1, "id", ValueKind.INT32));

  @AutoClose private final SinkTaskDriver.Standalone standalone = new SinkTaskDriver.Standalone();
  @AutoClose private final SinkTaskDriver worker = new SinkTaskDriver();

  @Test
  void asksForACopyAfterEachStartUntilOneBegins() {
    standalone.send(standalone.insert(T, 1), standalone.insert(T, 2));
    standalone.replay(0);
    assertThat(standalone.requests).containsExactly(T.origin().table(), T.origin().table());

    standalone.send(standalone.begin(T));
    standalone.replay(0);
    assertThat(standalone.requests).hasSize(2);
    assertThat(standalone.rows("t_current")).containsExactly("1", "2");
  }

  @Test
  void withoutAWayToAskItFailsUntilACopyBegins() {
    worker.send(worker.insert(T, 1));
    worker.replay(0);
    assertThat(failure()).contains("walhouse backfill public.t --connect URL");
    worker.crash();
    worker.send(worker.begin(T));
    assertThat(worker.rows("t_current")).containsExactly("1");
  }

  @Test
  void noticesATableDroppedBetweenInserts() {
    standalone.send(standalone.begin(T), standalone.insert(T, 1));
    standalone.db.close();
    standalone.send(standalone.insert(T, 2));
    assertThat(standalone.requests).hasSize(1);
    assertThat(standalone.rows("t_current")).containsExactly("2");
  }

  @Test
  void noticesAnIdleTableThatWasRecreated() {
    standalone.send(standalone.begin(T));
    standalone.db.execute(
        "CREATE OR REPLACE TABLE t (id Int64) ENGINE = ReplacingMergeTree ORDER BY id");
    Waits.await("a request")
        .until(() -> standalone.offer(List.of()) && !standalone.requests.isEmpty());
    standalone.send(standalone.insert(T, 2));
    assertThat(standalone.rows("t")).containsExactly("2");
  }

  @Test
  void noticesOffsetsThatRetentionTook() {
    worker.capabilities = HostCapabilities.CONNECT_WORKER;

    worker.send(worker.begin(T), worker.insert(T, 1), worker.insert(T, 2), worker.insert(T, 3));
    worker.crash();
    worker.send(worker.insert(T, 4));
    worker.crash();

    worker.nextOffset += 10;
    worker.send(worker.insert(T, 5));
    assertThat(worker.warnings())
        .singleElement()
        .asString()
        .contains("has not received all changes");
  }

  private String failure() {
    return Waits.await("a failure")
        .until(() -> catchThrowable(() -> worker.offer(List.of())), Objects::nonNull)
        .getMessage();
  }

  @Test
  void leavesATableThatAnotherTaskHasChanged() {
    standalone.send(standalone.begin(T), standalone.insert(T, 1));
    Shape wider =
        shape("t", column(1, "id", ValueKind.INT64), nullable(2, "added", ValueKind.TEXT));
    Shape dropped = shape("dropped", column(1, "id", ValueKind.INT32));
    standalone.send(standalone.begin(dropped));
    worker.settings.put(SinkConfig.URL, standalone.db.url());
    worker.lsn = standalone.lsn;
    worker.send(worker.insert(wider, 2L, "kept"));

    // The request shows that the first task has looked at its tables since.
    standalone.db.execute("DROP TABLE dropped");
    Waits.await("a request")
        .until(() -> standalone.offer(List.of()) && !standalone.requests.isEmpty());
    standalone.task().flush(Map.of());

    assertThat(standalone.requests).containsExactly(dropped.origin().table());
    assertThat(standalone.rows("t_current")).containsExactly("1 null", "2 kept");
  }

  /** With this many, a start looks at all tables at once. */
  @Test
  void noticesWhatHappenedToOneOfManyTablesWhileStopped() {
    Column id = column(1, "id", ValueKind.INT32);
    List<Shape> shapes = IntStream.range(0, 26).mapToObj(n -> shape("t" + n, id)).toList();
    standalone.send(shapes.stream().map(standalone::begin).toArray(Change[]::new));
    standalone.crash();
    standalone.db.execute("DROP TABLE t23", "DROP VIEW t24_current");

    shapes.subList(0, 25).forEach(shape -> standalone.send(standalone.insert(shape, 1)));
    standalone.send(
        standalone.insert(shape("t25", id, nullable(2, "added", ValueKind.TEXT)), 1, "x"));

    assertThat(standalone.requests).containsExactly(shapes.get(23).origin().table());
    shapes
        .subList(0, 25)
        .forEach(
            shape ->
                assertThat(standalone.rows(shape.origin().table().name() + "_current"))
                    .containsExactly("1"));
    assertThat(standalone.rows("t25_current")).containsExactly("1 x");
  }

  @Test
  void aRenameInASharedTableAsksForACopy() {
    Column id = column(1, "id", ValueKind.INT32);
    Shape before = routed(shape("t", id, nullable(2, "a", ValueKind.TEXT)), into("all", "t"));
    Shape after = routed(shape("t", id, nullable(2, "b", ValueKind.TEXT)), into("all", "t"));
    standalone.send(
        standalone.begin(before),
        standalone.insert(before, 1, "x"),
        standalone.control(after, Op.SHAPE));
    assertThat(standalone.requests).hasSize(1);
  }

  @Test
  void refusesAServerThatWentBackInTime() {
    worker.send(worker.begin(T), worker.insert(T, 1), worker.insert(T, 2));
    worker.lsn -= 25;
    worker.refuses(worker.begin(T)).hasMessageContaining("walhouse resync");
    worker.crash();

    CommitPosition resynced = new CommitPosition(2, 5, 0, 0);
    worker.send(
        Change.control(T, Op.BEGIN, resynced, 0),
        new Change(T, Op.READ, resynced, 0, null, row(2)),
        Change.control(T, Op.SWEEP, resynced, 0));
    assertThat(worker.rows("t_current")).containsExactly("2");
  }
}
