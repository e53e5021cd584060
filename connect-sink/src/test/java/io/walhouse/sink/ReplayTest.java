package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.adopted;
import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.routed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.testkit.Waits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A destination never goes back behind what it has applied, and a log takes no change twice. */
class ReplayTest {
  private static final Column ID = column(1, "id", ValueKind.INT32);
  private static final Shape T = shape("t", ID, column(2, "a", ValueKind.TEXT));
  private static final Route APPEND =
      new Route(null, null, null, false, true, false, List.of(), null);

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();

  /** Sends the first records again, and not what followed them. */
  private void rewind(int records) {
    host.log.subList(records, host.log.size()).clear();
    host.replay(0);
  }

  @Test
  void truncatedRowsAndOlderColumnsDoNotReturn() {
    Shape first = adopted(T, host.lsn, false);
    host.send(
        host.begin(first),
        host.insert(first, 1, "x"),
        host.control(first, Op.TRUNCATE),
        host.insert(first, 2, "y"));
    Shape second =
        adopted(
            shape("t", ID, column(2, "b", ValueKind.TEXT), nullable(3, "c", ValueKind.TEXT)),
            host.lsn,
            false);
    host.send(host.insert(second, 3, "z", "kept"));

    rewind(2);

    assertThat(host.columns("t_current"))
        .containsExactly("id Int32", "b String", "c Nullable(String)");
    assertThat(host.rows("t_current")).containsExactly("2 y null", "3 z kept");
  }

  @Test
  void sweptRowsDoNotReturn() {
    Shape shape = adopted(T, host.lsn, false);
    host.send(host.begin(shape), host.insert(shape, 1, "x"), host.control(shape, Op.SWEEP));

    rewind(2);

    assertThat(host.rows("t_current")).isEmpty();
  }

  @Test
  void aRenamedTableIsNotRevived() {
    TableOrigin old = T.origin();
    TableName name = new TableName("public", "u");
    Shape first = adopted(T, host.lsn, false);
    host.send(host.begin(first), host.insert(first, 1, "x"));
    Function<TableOrigin, Shape> under =
        origin ->
            adopted(
                new Shape(origin, T.columns(), T.key(), RowIdentity.KEY, Route.DEFAULT),
                2000,
                false);
    host.lsn = 2000;
    host.send(
        host.control(
            under.apply(new TableOrigin("pg", "shop", old.table(), old.id(), null, name)),
            Op.RENAME),
        host.begin(under.apply(new TableOrigin("pg", "shop", name, old.id(), old.table(), null))));

    rewind(2);

    assertThat(host.db.query("SHOW TABLES LIKE 't%'")).isEmpty();
    assertThat(host.rows("u_current")).containsExactly("1 x");
  }

  /** Replays from random places, with large values that updates leave alone, and second copies. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aLogHoldsEachChangeOnceWithItsOwnValues(long seed) {
    Random random = new Random(seed);
    Shape log =
        adopted(
            routed(
                shape("t", ID, column(2, "n", ValueKind.INT32), column(3, "body", ValueKind.TEXT)),
                APPEND),
            host.lsn,
            false);
    Map<Integer, Object[]> table = new HashMap<>();
    List<String> expected = new ArrayList<>();
    host.send(host.begin(log));
    for (int round = 0; round < 6; round++) {
      List<Change> changes = new ArrayList<>();
      for (int i = 0; i < 12; i++) {
        int id = random.nextInt(5);
        int n = expected.size();
        Object[] old = table.get(id);
        boolean untouched = old != null && random.nextInt(3) > 0;
        Object[] now = row(id, n, untouched ? old[2] : "body " + n);
        Change change = host.change(log, old == null ? Op.INSERT : Op.UPDATE, null, now);
        changes.add(
            untouched
                ? new Change(
                    log,
                    Op.UPDATE,
                    change.commit(),
                    1,
                    null,
                    row(id, -1, "newer"),
                    row(id, n, Verbatim.UNTOUCHED))
                : change);
        table.put(id, now);
        expected.add(id + " " + n + " " + now[2]);
      }
      host.send(changes.toArray(Change[]::new));
      if (random.nextBoolean()) {
        host.send(host.begin(log));
        Change sweep = host.control(log, Op.SWEEP);
        table.values().forEach(row -> host.put(host.change(log, Op.READ, null, row)));
        host.send(sweep);
      }
      host.replay(random.nextInt(host.log.size()));
    }

    assertThat(host.rows("(SELECT id, n, body FROM t)"))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aTableThatSomeoneEmptiesIsCopiedAgainThoughRowsKeepComing() {
    try (SinkTaskDriver.Standalone standalone = new SinkTaskDriver.Standalone()) {
      Shape shape = adopted(T, standalone.lsn, true);
      standalone.send(standalone.begin(shape));
      Change sweep = standalone.control(shape, Op.SWEEP);
      standalone.send(standalone.insert(shape, 1, "x"), sweep);
      standalone.crash();
      standalone.db.execute("TRUNCATE t");

      standalone.send(standalone.insert(shape, 2, "y"), standalone.insert(shape, 3, "z"));

      Waits.await("a request")
          .until(() -> standalone.offer(List.of()) && !standalone.requests.isEmpty());
      assertThat(standalone.requests).containsExactly(T.origin().table());
    }
  }
}
