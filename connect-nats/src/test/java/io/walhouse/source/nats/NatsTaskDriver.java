package io.walhouse.source.nats;

import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.testkit.Waits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;

/** Runs a task on the subject {@code a.*} as a worker does, but confirms nothing by itself. */
final class NatsTaskDriver implements AutoCloseable {
  final NatsSourceTask task = new NatsSourceTask();

  /** {@code more} are keys and values in turn. */
  NatsTaskDriver(String url, String... more) {
    this(false, url, more);
  }

  /** A task that holds messages back to fill its batches. */
  static NatsTaskDriver standalone(String url, String... more) {
    return new NatsTaskDriver(true, url, more);
  }

  private NatsTaskDriver(boolean standalone, String url, String... more) {
    if (standalone) {
      task.expectDrain();
    }
    var settings =
        new HashMap<>(
            Map.of(
                "nats.servers",
                url,
                "subjects",
                "a",
                "subjects.a.name",
                "a.*",
                "subjects.a.table",
                "t"));
    IntStream.range(0, more.length / 2).forEach(i -> settings.put(more[2 * i], more[2 * i + 1]));
    task.start(settings);
  }

  /** Returns once the task has subscribed, which it follows with its table's announcement. */
  NatsTaskDriver connected() {
    take(1);
    return this;
  }

  List<SourceRecord> take(int count) {
    List<SourceRecord> records = new ArrayList<>();
    Waits.await(count + " records")
        .until(
            () -> {
              records.addAll(task.poll());
              return records.size() >= count;
            });
    return records;
  }

  static List<String> column(List<SourceRecord> records, int index) {
    return records.stream()
        .map(record -> new ChangeReader().read(record).get(0).row()[index].toString())
        .toList();
  }

  @Override
  public void close() {
    task.stop();
  }
}
