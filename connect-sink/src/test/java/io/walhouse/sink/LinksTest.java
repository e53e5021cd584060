package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Change;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.contract.envelope.RecordLink.Position;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.testkit.Waits;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which missing records are a gap. */
class LinksTest {
  private static final Shape T = shape("t", column(1, "id", ValueKind.INT32));

  @AutoClose private final SinkTaskDriver worker = new SinkTaskDriver();
  private long compactedMillis;

  @BeforeEach
  void beAWorker() {
    worker.capabilities = HostCapabilities.CONNECT_WORKER;
  }

  private void send(Position previous, Position position, Change change) {
    List<SinkRecord> records = worker.records(change);
    RecordLink link = new RecordLink("c", previous, position, false, compactedMillis, "source");
    records.get(0).headers().addString(RecordLink.HEADER, link.header());
    Waits.await("the task to take the record").until(() -> worker.offer(records));
    worker.settle();
  }

  private void send(long sequence, Change change) {
    send(
        sequence == 1 ? Position.NONE : new Position(1, sequence - 1),
        new Position(1, sequence),
        change);
  }

  private String state() {
    return worker
        .rows("(SELECT JSONExtractString(progress, 'state') FROM _walhouse_links FINAL)")
        .get(0);
  }

  @Test
  void whatALaterRunSendsAgainIsNotMissed() {
    send(1, worker.begin(T));
    send(2, worker.insert(T, 1));
    send(new Position(1, 1), new Position(2, 2), worker.insert(T, 1));
    assertThat(state()).isEqualTo("WHOLE");

    send(new Position(2, 3), new Position(3, 4), worker.insert(T, 3));
    assertThat(state()).isEqualTo("BROKEN");
  }

  @Test
  void onlyACopyThatBeginsAfterTheGapClosesIt() {
    Change begin = worker.begin(T);
    send(1, begin);
    send(3, worker.insert(T, 1));
    worker.crash();
    send(1, begin);
    send(4, worker.insert(T, 2));
    assertThat(state()).isEqualTo("BROKEN");

    send(9, worker.begin(T));
    assertThat(state()).isEqualTo("WHOLE");
  }

  @Test
  void aFilteredTopicMayLackAsManyAsItsSettingSays() {
    worker.settings.put(SinkConfig.OFFSET_JUMP, "5");
    send(1, worker.begin(T));
    send(7, worker.insert(T, 1));
    assertThat(state()).isEqualTo("WHOLE");

    send(14, worker.insert(T, 2));
    assertThat(state()).isEqualTo("BROKEN");
  }

  @Test
  void aCompactedTopicMayLackRecordsUntilItsTombstonesExpire() {
    compactedMillis = 3_600_000;
    send(1, worker.begin(T));
    send(50, worker.insert(T, 1));
    assertThat(state()).isEqualTo("WHOLE");

    compactedMillis = 1;
    send(60, worker.insert(T, 2));
    assertThat(state()).isEqualTo("BROKEN");
  }
}
