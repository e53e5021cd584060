package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.row;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.assertj.core.api.AbstractThrowableAssert;

/** Drives a real task as a host does, and keeps a log of what it sent, to replay it. */
public class SinkTaskDriver implements SinkTaskContext, AutoCloseable {
  static final ClickHouseServer SERVER = ClickHouseServer.start();
  static final TopicPartition PARTITION = new TopicPartition("changes", 0);

  final ClickHouseDatabase db;
  public final Map<String, String> settings = new HashMap<>();
  final List<SinkRecord> log = new ArrayList<>();
  final List<Throwable> deadLetters = new ArrayList<>();
  final Set<TopicPartition> assignment = new HashSet<>();
  private final TopicPartition partition;
  HostCapabilities capabilities = HostCapabilities.embedded(null);
  long lsn = 1000;
  long nextOffset;

  private ClickHouseSinkTask task;
  private long position;
  private long rewoundTo = -1;

  /** A host that can have a table copied. */
  static final class Standalone extends SinkTaskDriver {
    final List<TableName> requests = new ArrayList<>();

    Standalone() {
      capabilities = HostCapabilities.embedded(requests::add);
    }
  }

  public SinkTaskDriver() {
    this(SERVER.createDatabase());
  }

  SinkTaskDriver(ClickHouseDatabase db) {
    this(db, PARTITION);
  }

  SinkTaskDriver(ClickHouseDatabase db, TopicPartition partition) {
    this.db = db;
    this.partition = partition;
    assignment.add(partition);
    settings.put(SinkConfig.URL, db.url());
    settings.put(TableErrors.KEY, "fail");
  }

  ClickHouseSinkTask task() {
    if (task == null) {
      ClickHouseSinkTask started = new ClickHouseSinkTask(capabilities);
      started.initialize(this);
      started.start(settings);
      started.open(assignment);
      task = started;
    }
    return task;
  }

  /** Ends the task without a flush. The next call starts another. */
  public void crash() {
    if (task != null) {
      task.stop();
      task = null;
    }
  }

  /** Each change is a transaction of its own. */
  Change change(Shape shape, Op op, Object[] before, Object[] after) {
    return new Change(
        shape, op, new CommitPosition(1, lsn += 10, 0, 1_700_000_000_000_000L), 1, before, after);
  }

  public Change insert(Shape shape, Object... values) {
    return change(shape, Op.INSERT, null, row(values));
  }

  Change update(Shape shape, Object... values) {
    return change(shape, Op.UPDATE, null, row(values));
  }

  Change delete(Shape shape, Object... values) {
    return change(shape, Op.DELETE, Arrays.copyOf(row(values), shape.columns().size()), null);
  }

  public Change control(Shape shape, Op op) {
    return change(shape, op, null, null);
  }

  public Change begin(Shape shape) {
    return Change.control(shape, Op.BEGIN, control(shape, Op.BEGIN).commit(), 0);
  }

  static Change unordered(Change change) {
    return new Change(
        change.shape(),
        change.op(),
        CommitPosition.unordered(0),
        0,
        change.before(),
        change.after());
  }

  List<SinkRecord> records(Change... changes) {
    BoundedCache<Shape, Envelope> envelopes = BoundedCache.byIdentity();
    List<SinkRecord> records = new ArrayList<>();
    for (Change change : changes) {
      Envelope envelope = envelopes.get(change.shape(), shape -> new Envelope("t", shape));
      records.add(
          new SinkRecord(
              partition.topic(),
              0,
              null,
              null,
              envelope.valueSchema(),
              envelope.value(change),
              nextOffset++));
    }
    return records;
  }

  /** Offers the records once, and returns whether they were taken. */
  boolean offer(List<SinkRecord> records) {
    try {
      task().put(records);
    } catch (RetriableException e) {
      confirmed();
      return false;
    }
    records.forEach(record -> position = record.kafkaOffset() + 1);
    if (rewoundTo >= 0) {
      position = rewoundTo;
      rewoundTo = -1;
      List<SinkRecord> again =
          log.stream().filter(record -> record.kafkaOffset() >= position).toList();
      Waits.await("the task to take records again").until(() -> offer(again));
    }
    return true;
  }

  /** Returns once the task has taken the changes. */
  void put(Change... changes) {
    List<SinkRecord> records = records(changes);
    log.addAll(records);
    Waits.await("the task to take records").until(() -> offer(records));
  }

  /** Returns once ClickHouse has confirmed the changes. */
  public void send(Change... changes) {
    put(changes);
    settle();
  }

  void settle() {
    Waits.await("a confirmation")
        .pollInterval(Duration.ofMillis(2))
        .until(() -> offer(List.of()) && confirmed() == position && offer(List.of()));
  }

  /** Restarts, and sends the log again from one of its records. */
  void replay(int from) {
    crash();
    position = log.get(from).kafkaOffset();
    Waits.await("the task to take records").until(() -> offer(log.subList(from, log.size())));
    settle();
  }

  long confirmed() {
    return task()
        .preCommit(Map.of(partition, new OffsetAndMetadata(position)))
        .get(partition)
        .offset();
  }

  AbstractThrowableAssert<?, ? extends Throwable> refuses(Change... changes) {
    return assertThatThrownBy(() -> send(changes)).isInstanceOf(ActionableException.class);
  }

  /** The rows of a table or query, sorted, with a space between values. */
  public List<String> rows(String from) {
    return db.query("SELECT * FROM " + from).stream()
        .map(values -> values.stream().map(String::valueOf).collect(joining(" ")))
        .sorted()
        .toList();
  }

  List<String> columns(String table) {
    return db.query("DESCRIBE " + table).stream()
        .map(column -> column.get(0) + " " + column.get(1))
        .toList();
  }

  List<String> warnings() {
    return task().status().notices().stream()
        .filter(notice -> !notice.schemaChange())
        .map(SinkStatus.Notice::text)
        .toList();
  }

  @Override
  public ErrantRecordReporter errantRecordReporter() {
    return (record, error) -> {
      deadLetters.add(error);
      return CompletableFuture.completedFuture(null);
    };
  }

  @Override
  public Map<String, String> configs() {
    return settings;
  }

  @Override
  public Set<TopicPartition> assignment() {
    return assignment;
  }

  @Override
  public void offset(Map<TopicPartition, Long> offsets) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void offset(TopicPartition partition, long offset) {
    rewoundTo = offset;
  }

  @Override
  public void timeout(long millis) {}

  @Override
  public void pause(TopicPartition... partitions) {}

  @Override
  public void resume(TopicPartition... partitions) {}

  @Override
  public void requestCommit() {}

  @Override
  public PluginMetrics pluginMetrics() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {
    crash();
    db.close();
  }
}
