package io.walhouse.source.backfill;

import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.table;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.source.capture.CaptureDriver;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.state.ReplicationState;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class TableBackfillTest {
  /** Writes, the stream, chunk reads, deliveries, retries and restarts interleave at random. */
  @Property(seed = "1", tries = 200)
  void theDestinationEqualsTheTableWhateverHappensMeanwhile(@ForAll Random random)
      throws InterruptedException {
    var run = new Simulation(random);
    for (int steps = 0; run.driver.activeJob(1).isPresent(); steps++) {
      assertThat(steps).as("steps to finish").isLessThan(20_000);
      run.step();
    }
    while (!run.unstreamed.isEmpty()) {
      run.streamOne();
    }
    run.applyReleased();

    Map<Long, Object> live = new TreeMap<>();
    run.destination.forEach(
        (key, change) -> {
          if (change.op() != Op.DELETE) {
            live.put(key, change.after()[1]);
          }
        });
    assertThat(live).isEqualTo(run.source);
  }

  /** A table, its WAL, chunk readers, and a destination in which the highest version wins. */
  private static final class Simulation implements BackfillChunk.Executor {
    private static final int KEYS = 20;

    final CaptureDriver driver =
        CaptureDriver.following(table(1, "t", column(1, "id"), column(2, "v")));
    final NavigableMap<Long, Long> source = new TreeMap<>();
    final Map<Long, Change> destination = new HashMap<>();
    final Queue<Change> unstreamed = new ArrayDeque<>();
    private final CapturedTable captured = driver.captured(1);
    private final List<BackfillChunk> open = new ArrayList<>();
    private final Map<BackfillChunk, List<ByteSlice>> pages = new HashMap<>();
    private final Random random;
    private TableBackfill backfill;

    Simulation(Random random) {
      this.random = random;
      for (long key = 0; key < KEYS; key++) {
        if (random.nextBoolean()) {
          source.put(key, key);
        }
        if (random.nextBoolean()) {
          destination.put(key, change(Op.INSERT, 1, key, -1));
        }
      }
      ReplicationState state = driver.stream.state();
      driver.stream.set(state.with(state.jobs().request(1, captured.fingerprint(), 3)));
      start();
    }

    private void start() {
      backfill =
          new TableBackfill(
              driver.activeJob(1).orElseThrow(),
              captured,
              driver.stream,
              driver.buffer,
              driver.wal);
    }

    @Override
    public boolean hasRoom() {
      return open.size() < 3;
    }

    @Override
    public void start(BackfillChunk chunk) {
      open.add(chunk);
    }

    void step() throws InterruptedException {
      int action = random.nextInt(100);
      if (action < 15) {
        write(random.nextInt(KEYS));
      } else if (action < 45) {
        streamOne();
      } else if (action < 70 && !open.isEmpty()) {
        readOrDeliver(open.get(random.nextInt(open.size())));
      } else if (action == 70) {
        backfill.retry(null);
      } else if (action == 71) {
        backfill.stop();
        start();
      } else if (backfill.needsMarker(System.nanoTime() + Duration.ofMinutes(1).toNanos())) {
        backfill.mark(driver.wal.write());
      } else {
        backfill.advance(this, Integer.MAX_VALUE);
      }
      open.removeIf(BackfillChunk::isCancelled);
      applyReleased();
    }

    private void write(long key) {
      long lsn = driver.wal.currentLsn();
      driver.wal.write();
      if (source.containsKey(key) && random.nextBoolean()) {
        unstreamed.add(change(Op.DELETE, lsn, key, source.remove(key)));
      } else {
        unstreamed.add(change(source.put(key, lsn) == null ? Op.INSERT : Op.UPDATE, lsn, key, lsn));
      }
    }

    private Change change(Op op, long lsn, long key, long value) {
      Object[] row = {key, value};
      return new Change(
          captured.shape(),
          op,
          driver.stream.at(lsn),
          1,
          op == Op.DELETE ? row : null,
          op == Op.DELETE ? null : row);
    }

    void streamOne() {
      Change change = unstreamed.poll();
      if (change != null) {
        captured.watcher().changed(change.row());
        driver.buffer.add(captured, change);
      }
      driver.stream.reach(
          unstreamed.isEmpty() ? driver.wal.currentLsn() : unstreamed.peek().commit().lsn());
    }

    private void readOrDeliver(BackfillChunk chunk) {
      if (pages.containsKey(chunk)) {
        open.remove(chunk);
        backfill.accept(chunk, pages.get(chunk), 0);
        backfill.finish(chunk);
        return;
      }
      long upper = chunk.upper.isEmpty() ? KEYS : Long.parseLong(chunk.upper.get(0));
      List<Long> keys =
          source.headMap(upper, false).descendingKeySet().stream().limit(chunk.size).toList();
      chunk.lower.complete(
          keys.size() < chunk.size ? List.of() : List.of(keys.get(keys.size() - 1).toString()));
      pages.put(chunk, keys.stream().map(key -> dataRow(key, source.get(key))).toList());
    }

    private static ByteSlice dataRow(long... values) {
      ByteBuffer row = ByteBuffer.allocate(100).putChar((char) values.length);
      for (long value : values) {
        byte[] text = String.valueOf(value).getBytes(UTF_8);
        row.putInt(text.length).put(text);
      }
      return new ByteSlice(row.array(), 0, row.position());
    }

    void applyReleased() {
      for (Change change : driver.release()) {
        if (change.op() == Op.SWEEP) {
          destination.values().removeIf(row -> row.version().isBefore(change.version()));
        } else {
          Change old = destination.put((Long) change.row()[0], change);
          assertThat(old != null && change.version().isBefore(old.version()))
              .as("a row was sent after a newer version of it")
              .isFalse();
        }
      }
    }
  }
}
