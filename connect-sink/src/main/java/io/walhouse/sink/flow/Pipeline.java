package io.walhouse.sink.flow;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Version;
import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.sink.CopyRequests;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.SinkStatus;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.sink.encode.BadValue;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Takes records on the host's thread and tells which offsets are safe. A record's changes are
 * encoded at once, by way of the {@link Router}, into the {@link Lane} of their destination, which
 * a sender thread writes to ClickHouse.
 */
public final class Pipeline implements AutoCloseable {
  private static final long PUT_PATIENCE_MILLIS = 1000;
  private static final long POLL_MILLIS = 500;
  private static final long STALLED_POLL_MILLIS = 5000;

  private final SinkTaskContext context;
  private final ClickHouse server;
  private final Senders senders;
  private final Journal journal;
  private final Lanes lanes;
  private final Router router;
  private final Refusals refusals;
  private final @Nullable ErrantRecordReporter deadLetters;
  private final int epoch;
  private final boolean inWorker;
  private final long maxOffsetJump;
  private final ChangeReader reader = new ChangeReader();
  private final Watermarks watermarks = new Watermarks();
  private final Map<TopicPartition, Cursor> cursors = new HashMap<>();
  private @Nullable Cursor lastCursor;
  private boolean interrupted;
  private long deadline;
  private volatile @Nullable Problem refusal;

  /** Throws a {@link Problem} if the server answers and turns the login down. */
  public Pipeline(SinkConfig config, SinkTaskContext context) {
    this.context = context;
    epoch = config.epoch();
    inWorker = config.isInWorker();
    maxOffsetJump = config.maxOffsetJump();
    deadLetters = config.toleratesBadRecords() ? context.errantRecordReporter() : null;
    journal = new Journal(context instanceof CopyRequests copies ? copies : null);
    server = connect(config, journal);
    senders = new Senders(config);
    lanes = new Lanes(server, senders, config, journal);
    refusals = new Refusals(inWorker, deadLetters != null);
    router = new Router(lanes, senders, new Formats(server, config), refusals, this::await);
  }

  private static ClickHouse connect(SinkConfig config, Journal journal) {
    ClickHouse server = new ClickHouse(config);
    try {
      server.ping();
    } catch (Unavailable e) {
      journal.retrying(Lanes.everything(server), e);
    } catch (Refusal e) {
      server.close();
      throw e;
    }
    return server;
  }

  public void put(Collection<SinkRecord> records) {
    checkHealth();
    journal.requestCopies();
    if (inWorker) {
      // An idle worker would not call again, and so not hear of a failure, until its next commit.
      context.timeout(POLL_MILLIS);
    }
    if (records.isEmpty()) {
      refusals.check();
      return;
    }
    deadline = Senders.now() + PUT_PATIENCE_MILLIS;
    boolean again = interrupted;
    interrupted = true;
    senders.recordsArrived();
    try {
      records.forEach(record -> take(record, again));
      interrupted = false;
      refusals.check();
    } catch (Problem e) {
      refusal = e;
      throw e;
    } finally {
      senders.recordsTaken();
      router.wakeLanes();
    }
  }

  private void take(SinkRecord record, boolean again) {
    Cursor cursor = cursor(record);
    long offset = record.originalKafkaOffset();
    if (again && cursor.hasPassed(offset)) {
      return;
    }
    refusals.saw(record, cursor);
    List<Change> changes = read(record);
    boolean afterGap = inWorker && followsGap(cursor, offset, changes);
    int first = cursor.enter(offset, again);
    if (afterGap) {
      changes.stream()
          .filter(Pipeline::needsHistory)
          .forEach(change -> router.missed(change, cursor));
    }
    for (int i = first; i < changes.size(); i++) {
      Change change = changes.get(i);
      boolean ordered = change.commit().isOrdered();
      if (!ordered && change.op() == Op.TRUNCATE) {
        checkOnePartition(cursor.partition(), change);
      }
      try {
        router.route(
            change, ordered ? change.version() : Version.of(epoch, offset, i + 1L), cursor);
      } catch (BadValue e) {
        reject(record, e);
      }
      cursor.took();
    }
    cursor.finish();
  }

  private List<Change> read(SinkRecord record) {
    try {
      return reader.read(record);
    } catch (Problem e) {
      reject(record, e);
      return List.of();
    }
  }

  private void reject(SinkRecord record, Problem cause) {
    if (deadLetters == null) {
      throw cause;
    }
    // The host waits for its reports before it commits.
    var unused = deadLetters.report(record, cause);
    journal.badRecord();
  }

  private Cursor cursor(SinkRecord record) {
    if (lastCursor == null || !lastCursor.isOf(record)) {
      lastCursor =
          cursor(new TopicPartition(record.originalTopic(), record.originalKafkaPartition()));
    }
    return lastCursor;
  }

  private Cursor cursor(TopicPartition partition) {
    return cursors.computeIfAbsent(partition, any -> new Cursor(partition, watermarks));
  }

  /**
   * A consumer that retention has passed moves on without a word. A worker tells its position only
   * with a commit, so one is asked for before the first record of a partition is judged.
   */
  private boolean followsGap(Cursor cursor, long offset, List<Change> changes) {
    if (cursor.skippedBefore(offset) <= maxOffsetJump
        || changes.stream().noneMatch(Pipeline::needsHistory)) {
      return false;
    }
    if (cursor.offset() < 0 && !cursor.knowsHost()) {
      context.requestCommit();
      context.timeout(1);
      throw new Backlogged("Checking that no records were lost. This is not an error.");
    }
    return true;
  }

  private static boolean needsHistory(Change change) {
    return change.commit().isOrdered()
        && change.op() != Op.BEGIN
        && !change.shape().route().scripted();
  }

  private void checkOnePartition(TopicPartition partition, Change truncate) {
    Set<TopicPartition> known = new HashSet<>(cursors.keySet());
    known.addAll(context.assignment());
    if (known.stream()
        .anyMatch(other -> other.topic().equals(partition.topic()) && other.partition() > 0)) {
      throw new Problem(
          "%s was truncated, and the partitions of topic %s do not show which rows came before that."
              .formatted(truncate.shape().origin().table(), partition.topic()),
          "Empty the destination and snapshot the table again into a topic with one partition.");
    }
  }

  private void await(BooleanSupplier condition) {
    senders.await(() -> condition.getAsBoolean() || senders.failure() != null, deadline);
    checkHealth();
    if (!condition.getAsBoolean()) {
      if (inWorker) {
        context.timeout(journal.isStalled() ? STALLED_POLL_MILLIS : 1);
      }
      throw new Backlogged("Waiting for ClickHouse. The records will be offered again.");
    }
  }

  /** Throws what has stopped a lane. */
  public void checkHealth() {
    Throwable failure = senders.failure();
    if (failure instanceof Problem problem) {
      throw problem;
    }
    if (failure != null) {
      throw new ConnectException("The ClickHouse sink has failed.", failure);
    }
  }

  public Map<TopicPartition, OffsetAndMetadata> confirmed(
      Map<TopicPartition, OffsetAndMetadata> taken) {
    taken.forEach((partition, next) -> cursor(partition).hostIsAt(next.offset()));
    return watermarks.confirmed(taken);
  }

  /** Sends everything, and waits until it is confirmed, has failed, or the time is up. */
  public void drain(Duration patience) {
    lanes.flush();
    senders.await(lanes::areSettled, Senders.now() + patience.toMillis());
  }

  public void assign(Collection<TopicPartition> partitions) {
    watermarks.assign(partitions);
    lanes.expectTables();
  }

  public void revoke(Collection<TopicPartition> partitions) {
    partitions.forEach(cursors::remove);
    watermarks.revoke(partitions);
    refusals.revoke(partitions);
    lastCursor = null;
    router.reset();
    lanes.forgetShapes();
  }

  public SinkStatus status() {
    Problem refused = refusal;
    return journal.status(
        lanes.written(), senders.buffered(), refused != null ? refused : senders.failure());
  }

  @Override
  public void close() {
    senders.close();
    server.close();
  }
}
