package io.walhouse.sink.write;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.RowVersion;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.sink.catalog.CatalogPrefetch;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.hold.BacklogTable;
import io.walhouse.sink.hold.HoldsTable;
import io.walhouse.sink.hold.StoredHold;
import io.walhouse.sink.state.SourcesTable;
import io.walhouse.sink.table.DestinationTable;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The holds of one task: those that it opens, and the stored ones of the partitions that it is
 * given.
 */
final class HeldTables implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HeldTables.class);
  private static final int REPLAY_THREADS = 2;
  private static final long RETRY_MILLIS = 500;

  private record Key(TopicPartition partition, ClickHouseTableName destination) {}

  private final ClickHouseClient server;
  private final SinkConfig config;
  private final HoldPolicy policy;
  private final StatusReporter reporter;
  private final SenderPool senders;
  private final TableWriters writers;
  private final ScheduledExecutorService threads =
      DaemonThreads.scheduler("walhouse-sink-backlog", REPLAY_THREADS);
  private final Map<Key, HeldTable> open = new ConcurrentHashMap<>();

  /**
   * The assigned partitions whose stored holds have yet to be read, each with the number of its
   * assignment.
   */
  private final Map<TopicPartition, Long> unread = new ConcurrentHashMap<>();

  private long assignments;

  HeldTables(
      ClickHouseClient server,
      SinkConfig config,
      HoldPolicy policy,
      StatusReporter reporter,
      SenderPool senders,
      TableWriters writers) {
    this.server = server;
    this.config = config;
    this.policy = policy;
    this.reporter = reporter;
    this.senders = senders;
    this.writers = writers;
  }

  /** No change may be routed before this is true. */
  boolean areKnown() {
    return unread.isEmpty();
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  @Nullable HeldTable get(TopicPartition partition, ClickHouseTableName destination) {
    return open.get(new Key(partition, destination));
  }

  List<HeldTable> of(TopicPartition partition) {
    return open.values().stream()
        .filter(held -> held.stored().topicPartition().equals(partition))
        .toList();
  }

  List<TableHold> report() {
    return open.values().stream()
        .map(HeldTable::report)
        .sorted(Comparator.comparingLong(TableHold::sinceMillis))
        .toList();
  }

  /**
   * Holds a destination, unless it is held already. {@code refused} is the highest version among
   * the changes that it did not take.
   */
  void hold(
      TopicPartition partition,
      TableWriter writer,
      Shape shape,
      RowVersion refused,
      ActionableException cause) {
    ClickHouseTableName destination = writer.destination().target();
    HeldTable held = get(partition, destination);
    if (held == null) {
      String fix =
          policy.fix(cause, shape, shape.route().keepsHistory() || writer.destination().isLog());
      StoredHold stored =
          new StoredHold(
              UUID.randomUUID().toString().replace("-", ""),
              config.name(),
              partition.topic(),
              partition.partition(),
              destination,
              shape,
              System.currentTimeMillis(),
              refused.toString(),
              new StoredHold.Status(cause.what(), fix, cause.row(), 0, 0, false, 0));
      held = new HeldTable(stored, server, writer, senders, 0, RowVersion.ZERO);
      add(held);
    }
    held.begin(refused);
  }

  /** Starts the destination's holds again after their queued work was abandoned. */
  void begin(ClickHouseTableName destination) {
    open.values().stream()
        .filter(held -> held.stored().destination().equals(destination))
        .forEach(held -> held.begin(RowVersion.parse(held.stored().refusedVersion())));
  }

  private void add(HeldTable held) {
    open.put(key(held), held);
    held.writer().destination().forgetShapes();
    log(held.report());
    schedule(new HoldRecovery(held, this, policy), RETRY_MILLIS);
  }

  static void log(TableHold hold) {
    LOG.error(
        "Table {} is held, and the other tables go on. {}{} {}",
        hold.table(),
        hold.what(),
        hold.row() == null ? "" : " (" + hold.row() + ")",
        hold.fix());
  }

  /** A replay has changed the destination, so what its own table writer remembers is stale. */
  void remove(HeldTable held) {
    held.writer().destination().forgetShapes();
    open.remove(key(held), held);
    held.setClosing(false);
    senders.signal();
  }

  private static Key key(HeldTable held) {
    return new Key(held.stored().topicPartition(), held.stored().destination());
  }

  BacklogReplay replay(HeldTable held) {
    return new BacklogReplay(held, server, config, policy.host(), reporter);
  }

  void requestBackfill(TableName table) {
    reporter.wantBackfill(table);
  }

  /**
   * Stores that the destination has missed changes. Its table writer finds that with the next
   * change.
   */
  void markIncomplete(HeldTable held) {
    StoredHold hold = held.stored();
    try {
      new DestinationTable(
              server,
              new SourcesTable(server),
              new CatalogPrefetch(server),
              reporter,
              hold.destination())
          .missed(hold.shape());
    } catch (ActionableException e) {
      LOG.debug("{} never took {}", hold.destination(), hold.shape().origin().table(), e);
    }
  }

  void schedule(Runnable work, long delayMillis) {
    var unused = threads.schedule(() -> senders.runOrFail(work), delayMillis, MILLISECONDS);
  }

  void flush() {
    open.values().forEach(HeldTable::flush);
  }

  synchronized void assign(Collection<TopicPartition> partitions) {
    assignments++;
    partitions.forEach(partition -> unread.put(partition, assignments));
    var unused = senders.schedule(this::read, 0);
  }

  synchronized void revoke(Collection<TopicPartition> partitions) {
    partitions.forEach(unread::remove);
    for (TopicPartition partition : partitions) {
      for (HeldTable held : of(partition)) {
        held.revoke();
        remove(held);
      }
    }
  }

  private void read() {
    Map<TopicPartition, Long> wanted = Map.copyOf(unread);
    try {
      List<HeldTable> found =
          new HoldsTable(server)
              .open(config.name()).stream()
                  .filter(hold -> wanted.containsKey(hold.topicPartition()))
                  .map(this::resume)
                  .toList();
      adopt(wanted, found);
      reporter.succeeded(TableWriters.everything(server));
    } catch (ServerUnavailableException e) {
      reporter.retrying(TableWriters.everything(server), e);
      var unused = senders.schedule(this::read, RETRY_MILLIS);
    }
    senders.signal();
  }

  private HeldTable resume(StoredHold hold) {
    BacklogTable backlog = new BacklogTable(server, hold);
    boolean exists = backlog.exists();
    return new HeldTable(
        hold,
        server,
        writers.of(hold.destination()),
        senders,
        exists ? backlog.last() : 1,
        exists ? backlog.highestVersion() : RowVersion.parse(hold.refusedVersion()));
  }

  /** What was read for a partition that has been away meanwhile is stale. */
  private synchronized void adopt(Map<TopicPartition, Long> wanted, List<HeldTable> found) {
    for (HeldTable held : found) {
      TopicPartition partition = held.stored().topicPartition();
      if (Objects.equals(wanted.get(partition), unread.get(partition))) {
        add(held);
      }
    }
    wanted.forEach(unread::remove);
  }

  @Override
  public void close() {
    open.values().forEach(HeldTable::revoke);
    threads.shutdownNow();
  }
}
