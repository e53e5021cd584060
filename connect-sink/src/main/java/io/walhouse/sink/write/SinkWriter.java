package io.walhouse.sink.write;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.encode.BadValueException;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.sink.host.SinkStatus;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Takes records on the host's thread and tells which offsets are safe. A record's changes are
 * encoded at once, by way of the {@link ChangeRouter}, into the {@link TableWriter} of their
 * destination, which a sender thread writes to ClickHouse.
 */
public final class SinkWriter implements AutoCloseable {
  private static final long PUT_TIMEOUT_MILLIS = 1000;
  private static final Duration GAP_TIMEOUT = Duration.ofSeconds(2);
  private static final long POLL_MILLIS = 500;
  private static final long STALLED_POLL_MILLIS = 5000;

  private final SinkTaskContext context;
  private final ClickHouseClient server;
  private final SenderPool senders;
  private final StatusReporter reporter;
  private final TableWriters writers;
  private final ChangeRouter router;
  private final HeldTables holds;
  private final HoldingRouter holdingRouter;
  private final HoldPolicy policy;
  private final @Nullable ErrantRecordReporter deadLetters;
  private final int epoch;
  private final HostCapabilities host;
  private final OffsetGapCheck jumps;
  private final ChangeReader reader = new ChangeReader();
  private final OffsetTracker offsetTracker = new OffsetTracker();
  private final ShellCommands commands = new ShellCommands();
  private final AssignedPartitions partitions;
  private final LinkTracker links;
  private final LinkChecker linkChecker;
  private final MissingRecords missingRecords;
  private @Nullable Shape lastLinked;
  private long deadline;
  private volatile @Nullable ActionableException refusal;

  /** Throws an {@link ActionableException} if the server answers and turns the login down. */
  public SinkWriter(SinkConfig config, SinkTaskContext context, HostCapabilities host) {
    this.context = context;
    epoch = config.epoch();
    this.host = host;
    jumps = new OffsetGapCheck(context, config.maxOffsetJump());
    deadLetters = config.toleratesBadRecords() ? context.errantRecordReporter() : null;
    reporter = new StatusReporter(host.backfills());
    server = connect(config, reporter);
    policy = new HoldPolicy(config.tableErrors(), host, commands);
    senders = new SenderPool(config, policy::holdsFor);
    writers =
        new TableWriters(
            server,
            senders,
            FlushPolicy.of(config),
            reporter,
            host,
            (shape, destination) ->
                EarlierHolds.require(server, config.name(), shape, destination, Long.MAX_VALUE));
    router = new ChangeRouter(writers, senders, new RowFormatFactory(server, config), this::await);
    partitions = new AssignedPartitions(context, offsetTracker);
    holds = new HeldTables(server, config, policy, reporter, senders, writers);
    holdingRouter =
        new HoldingRouter(
            router, writers, senders, holds, policy, partitions, deadLetters != null, this::await);
    links = new LinkTracker(new LinksTable(server), offsetTracker, senders);
    linkChecker = new LinkChecker(links, reporter, config);
    missingRecords = new MissingRecords(links, reporter, commands, config.name());
    if (host.readsFromKafka()) {
      links.start();
    }
  }

  private static ClickHouseClient connect(SinkConfig config, StatusReporter reporter) {
    ClickHouseClient server = new ClickHouseClient(config);
    try {
      server.ping();
    } catch (ServerUnavailableException e) {
      reporter.retrying(TableWriters.everything(server), e);
    } catch (RequestRefusedException e) {
      server.close();
      throw e;
    }
    return server;
  }

  public void put(Collection<SinkRecord> records) {
    checkHealth();
    reporter.requestBackfills();
    if (host.commitsSeldom()) {
      // An idle worker would not call again, and so not hear of a failure, until its next commit.
      context.timeout(POLL_MILLIS);
    }
    deadline = SenderPool.now() + PUT_TIMEOUT_MILLIS;
    try {
      links.takeRepeats().forEach(holdingRouter::repeat);
      holdingRouter.holdRefused();
      if (!records.isEmpty()) {
        takeAll(records);
      }
      partitions.release();

      checkGaps();
    } catch (ActionableException e) {
      refusal = policy.forFailure(e);
      throw policy.forFailure(e);
    }
  }

  private void takeAll(Collection<SinkRecord> records) {
    boolean again = partitions.offer(records);
    if (!holds.areKnown()) {
      await(holds::areKnown);
    }
    senders.recordsArrived();
    try {
      records.forEach(record -> take(record, again));
    } finally {
      senders.recordsTaken();
      router.wakeWriters();
    }
  }

  private void checkGaps() {
    if (partitions.areWaiting() || reporter.isStalled()) {
      missingRecords.extend();
    }
    if (missingRecords.areOverdue(context.assignment()) && drain(GAP_TIMEOUT)) {
      ActionableException gap = missingRecords.report(context.assignment());
      if (gap != null && policy.holdsFor(gap)) {
        missingRecords.hold(gap, context.assignment());
      } else if (gap != null) {
        drain(GAP_TIMEOUT);
        throw gap.withFix("Then restart the task.");
      }
    }
  }

  private void take(SinkRecord record, boolean again) {
    PartitionCursor cursor = partitions.cursor(record);
    long offset = record.originalKafkaOffset();
    if (cursor == null || (again && cursor.hasPassed(offset))) {
      return;
    }

    missingRecords.saw(record);
    List<Change> changes = read(record);
    RecordLink link = host.readsFromKafka() ? link(record, changes) : null;
    if (link != null) {
      awaitLinks();
      if (record.headers().lastWithName(Envelope.TOMBSTONE_HEADER) != null
          && !linkChecker.lackDelete(link, changes)) {
        changes = List.of();
      }
      if (!linkChecker.admit(link, changes, cursor)) {
        partitions.rewind(cursor.partition(), offset);
        return;
      }
      awaitLinks();
    }
    boolean unlinked =
        host.readsFromKafka() && (link == null || link.previous().equals(RecordLink.Position.NONE));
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
        holdingRouter.route(
            change, ordered ? change.version() : RowVersion.of(epoch, offset, i + 1L), cursor);
      } catch (BadValueException e) {
        reject(record, deadLetters == null ? e : policy.forDeadLetter(e, change));
      }
      if (change.op() == Op.DROP) {
        reporter.forget(change.shape().origin());
      }
      cursor.took();
    }
    holdingRouter.finish(changes, cursor);
    if (link != null) {
      linkChecker.follow(link, changes, cursor);
    }
    cursor.finish();
  }

  /** Flattened rows keep their headers, but have lost the control events between them. */
  @SuppressWarnings("ReferenceEquality") // The reader gives equal shapes as one instance.
  private @Nullable RecordLink link(SinkRecord record, List<Change> changes) {
    Change first = changes.isEmpty() ? null : changes.get(0);
    RecordLink link = first == null || first.commit().isOrdered() ? RecordLink.of(record) : null;
    if (link != null && first != null && first.shape() != lastLinked) {
      lastLinked = first.shape();
      commands.learn(lastLinked.origin(), link.connector());
    }
    return link;
  }

  private void awaitLinks() {
    if (!links.isCurrent()) {
      await(links::isCurrent);
    }
  }

  private List<Change> read(SinkRecord record) {
    try {
      return reader.read(record);
    } catch (ActionableException e) {
      reject(record, e);
      return List.of();
    }
  }

  private void reject(SinkRecord record, ActionableException cause) {
    if (deadLetters == null) {
      throw cause;
    }
    // The host waits for its reports before it commits.
    var unused = deadLetters.report(record, cause);
    reporter.badRecord();
  }

  private void checkOnePartition(TopicPartition partition, Change truncate) {
    if (partitions.hasSeveral(partition.topic())) {
      throw new ActionableException(
          "%s was truncated, and the partitions of topic %s do not show which rows came before that."
              .formatted(truncate.shape().origin().table(), partition.topic()),
          "Empty the destination and snapshot the table again into a topic with one partition.");
    }
  }

  private void await(BooleanSupplier condition) {
    senders.await(
        () -> condition.getAsBoolean() || senders.failure() != null || senders.hasRefused(),
        deadline);
    checkHealth();
    if (!condition.getAsBoolean()) {
      if (host.commitsSeldom()) {
        context.timeout(reporter.isStalled() ? STALLED_POLL_MILLIS : 1);
      }
      throw new BufferFullException("Waiting for ClickHouse. The records will be offered again.");
    }
  }

  /** Throws what has stopped a table writer. */
  public void checkHealth() {
    Throwable failure = senders.failure() != null ? senders.failure() : links.failure();
    if (failure instanceof ActionableException problem) {
      throw problem;
    }
    if (failure != null) {
      throw new ConnectException("The ClickHouse sink has failed.", failure);
    }
  }

  public Map<TopicPartition, OffsetAndMetadata> confirmed(
      Map<TopicPartition, OffsetAndMetadata> taken) {
    return links.written(offsetTracker.confirmed(partitions.taken(taken)));
  }

  /** Sends everything, and waits until it is confirmed, has failed, or the time is up. */
  public boolean drain(Duration timeout) {
    long end = SenderPool.now() + timeout.toMillis();
    holds.flush();
    writers.flush();
    boolean settled = senders.await(writers::areSettled, end);
    if (!links.isSettled()) {
      links.runNow();
      senders.await(links::isSettled, end);
    }
    return settled;
  }

  public void assign(Collection<TopicPartition> assigned) {
    offsetTracker.assign(assigned);
    links.assign(assigned);
    holds.assign(assigned);
    writers.expectTables();
  }

  public void revoke(Collection<TopicPartition> revoked) {
    partitions.revoke(revoked);
    links.revoke(revoked);
    offsetTracker.revoke(revoked);
    holdingRouter.revoke(revoked);
    writers.forgetShapes();
  }

  public SinkStatus status() {
    ActionableException refused = refusal;
    return reporter.status(
        writers.written(),
        senders.buffered(),
        refused != null ? refused : senders.failure(),
        Stream.concat(holds.report().stream(), missingRecords.holds().stream()).toList());
  }

  @Override
  public void close() {
    reporter.close();
    links.close();
    holds.close();
    senders.close();
    server.close();
  }
}
