package io.walhouse.source.capture;

import static io.walhouse.source.SourceFixtures.column;
import static io.walhouse.source.SourceFixtures.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.source.state.SourceOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class RecordBufferTest {
  /** Transactions span releases, and lookups succeed, find nothing or are put off, in any order. */
  @Property(seed = "1", tries = 300)
  void noOffsetIsAheadOfItsRows(@ForAll Random random) {
    var driver = new CaptureDriver(false, 1 + random.nextInt(4));
    driver.read(table(1, "t", column(1, "id"), column(2, "v")));
    driver.release();
    driver.resolver =
        (rows, unreadable) -> {
          rows.stream()
              .filter(row -> random.nextInt(3) > 0)
              .forEach(row -> resolve(row, random.nextBoolean()));
          return true;
        };
    List<Change> added = new ArrayList<>();
    List<SourceRecord> sent = new ArrayList<>();
    for (long id = 0; id < 40; id++) {
      while (driver.buffer.isFull() || random.nextInt(12) == 0) {
        sent.addAll(driver.releaseRecords());
      }
      if (driver.stream.openTransaction() == null) {
        driver.stream.begin(driver.wal.write(), 0, 0, true);
      }
      added.add(insert(driver, id, random.nextInt(3) == 0));
      if (id == 39 || random.nextBoolean()) {
        driver.stream.reach(driver.wal.write());
      }
    }
    while (!driver.buffer.isEmpty()) {
      sent.addAll(driver.releaseRecords());
    }

    assertThat(sent).hasSameSizeAs(added);
    for (int i = 0; i < sent.size(); i++) {
      Change change = Envelope.unwrap(sent.get(i).value());
      assertThat(change.ordinal()).isEqualTo(i);
      assertThat(change.op() == Op.SUPERSEDED ? change.logged() : change.after())
          .doesNotContain(IncompleteRow.MISSING);
      if (i + 1 < sent.size()) {
        // A restart from this offset delivers the transactions that commit at or after it.
        assertThat(lsn(sent.get(i))).isLessThanOrEqualTo(added.get(i + 1).commit().lsn());
      }
    }
    assertThat(lsn(sent.get(sent.size() - 1))).isEqualTo(driver.stream.position());
  }

  @Test
  void gathersSeveralBatchesForOneReadAndReleasesThemOneByOne() {
    var driver = new CaptureDriver(false, 3);
    driver.read(table(1, "t", column(1, "id"), column(2, "v")));
    driver.release();
    List<Integer> reads = new ArrayList<>();
    driver.resolver =
        (rows, unreadable) -> {
          rows.forEach(row -> resolve(row, true));
          return reads.add(rows.size());
        };
    driver.stream.begin(driver.wal.write(), 0, 0, true);
    for (long id = 0; !driver.buffer.isFull(); id++) {
      insert(driver, id, true);
    }
    List<Integer> batches = new ArrayList<>();
    while (!driver.buffer.isEmpty()) {
      batches.add(driver.release().size());
    }
    assertThat(reads).containsExactly(24);
    assertThat(batches).containsExactly(8, 8, 8);
  }

  @Test
  void onlyRowsThatWereReadFromATableWaitForAFlush() {
    var driver = CaptureDriver.following(table(1, "t", column(1, "id"), column(2, "v")));
    driver.resolver =
        (rows, unreadable) -> {
          rows.forEach(row -> resolve(row, true));
          return true;
        };
    driver.stream.begin(driver.wal.write(), 0, 0, true);

    insert(driver, 1, false);
    driver.release();
    assertThat(driver.wal.flushes).isZero();

    insert(driver, 2, true);
    driver.release();
    assertThat(driver.wal.flushes).isOne();
  }

  private static Change insert(CaptureDriver driver, long id, boolean incomplete) {
    CapturedTable captured = driver.captured(1);
    Object[] row = {id, incomplete ? IncompleteRow.MISSING : id};
    var change =
        new Change(captured.shape(), Op.INSERT, driver.stream.openTransaction(), id, null, row);
    var subject = IncompleteRow.Subject.wholeRows(captured);
    driver.buffer.add(
        captured,
        change,
        incomplete ? List.of(new IncompleteRow(subject, change, row, List.of())) : List.of());
    return change;
  }

  private static void resolve(IncompleteRow row, boolean exists) {
    row.outcome = exists ? IncompleteRow.Outcome.FILLED : IncompleteRow.Outcome.GONE;
    if (exists) {
      row.row[1] = 0L;
    }
  }

  private static long lsn(SourceRecord record) {
    return ((SourceOffset) record.sourceOffset()).lsn();
  }
}
