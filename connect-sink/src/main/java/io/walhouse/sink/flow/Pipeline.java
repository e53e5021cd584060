package io.walhouse.sink.flow;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Version;
import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.envelope.Link;
import io.walhouse.sink.CopyRequests;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.SinkStatus;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.sink.encode.BadValue;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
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
  private static final Duration GAP_PATIENCE = Duration.ofSeconds(2);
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
  private final OffsetJumps jumps;
  private final ChangeReader reader = new ChangeReader();
  private final Watermarks watermarks = new Watermarks();
  private final Commands commands = new Commands();
  private final Partitions partitions;
  private final ProgressLog log;
  private final Chains chains;
  private final Gaps gaps;
  private @Nullable Shape lastLinked;
  private long deadline;
  private volatile @Nullable Problem refusal;

  /** Throws a {@link Problem} if the server answers and turns the login down. */
  public Pipeline(SinkConfig config, SinkTaskContext context) {
    this.context = context;
    epoch = config.epoch();
    inWorker = config.isInWorker();
    jumps = new OffsetJumps(context, config.maxOffsetJump());
    deadLetters = config.toleratesBadRecords() ? context.errantRecordReporter() : null;
    journal = new Journal(context instanceof CopyRequests copies ? copies : null);
    server = connect(config, journal);
    senders = new Senders(config);
    lanes = new Lanes(server, senders, config, journal);
    refusals = new Refusals(inWorker, deadLetters != null, commands);
    router = new Router(lanes, senders, new Formats(server, config), refusals, this::await);
    partitions = new Partitions(context, watermarks);
    log = new ProgressLog(new ProgressTable(server), watermarks, senders);
    chains = new Chains(log, journal, config);
    gaps = new Gaps(log, journal, commands, config.name());
    if (inWorker) {
      log.start();
    }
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
    deadline = Senders.now() + PUT_PATIENCE_MILLIS;
    try {
      log.takeRepeats().forEach(partitions::rewind);
      if (!records.isEmpty()) {
        takeAll(records);
      }
      partitions.release();
      refusals.check();
      checkGaps();
    } catch (Problem e) {
      refusal = e;
      throw e;
    }
  }

  private void takeAll(Collection<SinkRecord> records) {
    boolean again = partitions.offer(records);
    senders.recordsArrived();
    try {
      records.forEach(record -> take(record, again));
    } finally {
      senders.recordsTaken();
      router.wakeLanes();
    }
  }

  private void checkGaps() {
    if (partitions.areWaiting() || journal.isStalled()) {
      gaps.extend();
    }
    if (gaps.areOverdue(context.assignment()) && drain(GAP_PATIENCE)) {
      Problem gap = gaps.report(context.assignment());
      if (gap != null) {
        drain(GAP_PATIENCE);
        throw gap;
      }
    }
  }

  private void take(SinkRecord record, boolean again) {
    Cursor cursor = partitions.cursor(record);
    long offset = record.originalKafkaOffset();
    if (cursor == null || (again && cursor.hasPassed(offset))) {
      return;
    }
    refusals.saw(record, cursor);
    gaps.saw(record);
    List<Change> changes = read(record);
    Link link = inWorker ? link(record, changes) : null;
    if (link != null) {
      awaitLog();
      if (record.headers().lastWithName(Envelope.TOMBSTONE_HEADER) != null
          && !chains.lackDelete(link, changes)) {
        changes = List.of();
      }
      if (!chains.admit(link, changes, cursor)) {
        partitions.rewind(cursor.partition(), offset);
        return;
      }
      awaitLog();
    }
    boolean unlinked = inWorker && (link == null || link.previous().equals(Link.Position.NONE));
    List<Change> afterGap = unlinked ? jumps.afterGap(cursor, offset, changes) : List.of();
    int first = cursor.enter(offset, again);
    if (!afterGap.isEmpty()) {
      afterGap.forEach(change -> router.missed(change, cursor));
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
      if (change.op() == Op.DROP) {
        journal.forget(change.shape().origin());
      }
      cursor.took();
    }
    if (link != null) {
      chains.follow(link, changes, cursor);
    }
    cursor.finish();
  }

  /** Flattened rows keep their headers, but have lost the control events between them. */
  @SuppressWarnings("ReferenceEquality") // The reader gives equal shapes as one instance.
  private @Nullable Link link(SinkRecord record, List<Change> changes) {
    Change first = changes.isEmpty() ? null : changes.get(0);
    Link link = first == null || first.commit().isOrdered() ? Link.of(record) : null;
    if (link != null && first != null && first.shape() != lastLinked) {
      lastLinked = first.shape();
      commands.learn(lastLinked.origin(), link.connector());
    }
    return link;
  }

  private void awaitLog() {
    if (!log.isCurrent()) {
      await(log::isCurrent);
    }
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

  private void checkOnePartition(TopicPartition partition, Change truncate) {
    if (partitions.hasSeveral(partition.topic())) {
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
    Throwable failure = senders.failure() != null ? senders.failure() : log.failure();
    if (failure instanceof Problem problem) {
      throw problem;
    }
    if (failure != null) {
      throw new ConnectException("The ClickHouse sink has failed.", failure);
    }
  }

  public Map<TopicPartition, OffsetAndMetadata> confirmed(
      Map<TopicPartition, OffsetAndMetadata> taken) {
    return log.written(watermarks.confirmed(partitions.taken(taken)));
  }

  /** Sends everything, and waits until it is confirmed, has failed, or the time is up. */
  public boolean drain(Duration patience) {
    long end = Senders.now() + patience.toMillis();
    lanes.flush();
    boolean settled = senders.await(lanes::areSettled, end);
    if (!log.isSettled()) {
      log.hurry();
      senders.await(log::isSettled, end);
    }
    return settled;
  }

  public void assign(Collection<TopicPartition> assigned) {
    watermarks.assign(assigned);
    log.assign(assigned);
    lanes.expectTables();
  }

  public void revoke(Collection<TopicPartition> revoked) {
    partitions.revoke(revoked);
    log.revoke(revoked);
    watermarks.revoke(revoked);
    refusals.revoke(revoked);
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
    log.close();
    senders.close();
    server.close();
  }
}
