package io.walhouse.source.replication;

import io.walhouse.source.api.CommandResult;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.capture.RecordBuffer;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.catalog.StaleCatalogException;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.ServerNotReadyException;
import io.walhouse.source.postgres.WalGapException;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.source.wal.WalStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link PostgresReplication} running through outages, and confirms the slot up to the
 * offset that the host has stored, never further. One thread polls; the other methods are safe from
 * any thread.
 */
public final class ReplicationSupervisor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicationSupervisor.class);
  private static final long POSITION_NANOS = 1_000_000_000;
  private static final Duration MAX_BACKOFF = Duration.ofSeconds(2);
  private static final Duration WARN_EVERY = Duration.ofSeconds(30);
  private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);
  private static final int WAIT_MILLIS = 50;

  private final ReplicationSettings settings;
  private final Supplier<@Nullable Map<String, Object>> store;
  private final Function<SourceOffset, SourceRecord> heartbeat;
  private final CommandQueue commands = new CommandQueue();
  private volatile @Nullable PostgresReplication replication;
  private volatile @Nullable SourceOffset released;
  private volatile @Nullable SourceOffset stored;
  private volatile @Nullable String waitingFor = "Starting";
  private volatile boolean starting = true;
  private volatile long lastPoll = System.nanoTime();
  private volatile boolean closed;
  private long lastHeartbeat = System.nanoTime();
  private Instant nextAttempt = Instant.MIN;
  private Instant nextWarning = Instant.MIN;
  private boolean positionUnsent;
  private boolean serverHasAnswered;
  private @Nullable WalGapException gap;
  private int failures;

  /** {@code store} reads the stored offset; {@code heartbeat} makes a record that only moves it. */
  public ReplicationSupervisor(
      ReplicationSettings settings,
      Supplier<@Nullable Map<String, Object>> store,
      Function<SourceOffset, SourceRecord> heartbeat) {
    this.settings = settings;
    this.store = store;
    this.heartbeat = heartbeat;
  }

  public List<SourceRecord> poll() throws InterruptedException {
    lastPoll = System.nanoTime();
    PostgresReplication current = replication;
    try {
      if (current != null) {
        return poll(current);
      }
      if (closed || Instant.now().isBefore(nextAttempt)) {
        Thread.sleep(WAIT_MILLIS);
      } else if (gap == null) {
        connect();
      }
    } catch (PostgresException e) {
      // An address that has never worked is more likely a mistake than an outage.
      if (!closed
          && (!e.isTransient() || (e.isUnanswered() && !serverHasAnswered && latest() == null))) {
        throw e.toActionable(current == null ? "Walhouse was connecting" : "streaming changes");
      }
      serverHasAnswered |= !e.isUnanswered();
      disconnect("Postgres is unavailable: " + e.getMessage());
    } catch (WalGapException e) {
      gap = e;
      disconnect(e.what() + " Walhouse stops once its position is stored");
    } catch (ServerNotReadyException | StaleCatalogException e) {
      disconnect(String.valueOf(e.getMessage()));
    } catch (RejectedExecutionException | CancellationException e) {
      // Another thread closed the pipeline while a backfill was starting a chunk.
      disconnect("The connection to Postgres was given up");
    }
    return gap == null || closed || Instant.now().isBefore(nextAttempt)
        ? List.of()
        : storeBefore(gap);
  }

  /**
   * A gap may be visible only from the position that this process has reached. That position is
   * stored before the task fails, so that the next start finds the gap too.
   */
  private List<SourceRecord> storeBefore(WalGapException found) {
    SourceOffset ours = released;
    SourceOffset theirs = readStore();
    if (ours == null
        || (theirs != null
            && (theirs.isAfter(ours)
                || (theirs.lsn() == ours.lsn()
                    && theirs.referenceCommit().equals(ours.referenceCommit()))))) {
      throw found;
    }
    nextAttempt = Instant.now().plusSeconds(1);
    return List.of(heartbeat.apply(ours));
  }

  private void connect() {
    WalStream.Connecting stream = new WalStream.Connecting(settings.sessions());
    PostgresReplication opened;
    try {
      PostgresSession session = settings.sessions().open(READ_TIMEOUT);
      serverHasAnswered = true;
      opened =
          PostgresReplication.open(
              settings, session, stream, this::latest, released != null, commands.withheld());
    } catch (RuntimeException e) {
      stream.abandon();
      throw e;
    }
    replication = opened;
    if (closed) {
      opened.close();
    }
    waitingFor = null;
    starting = false;
    nextWarning = Instant.MIN;
    LOG.info(
        "Streaming changes of {} tables from {}",
        opened.streamState().state().tables().size(),
        Lsn.format(opened.streamState().position()));
  }

  private List<SourceRecord> poll(PostgresReplication current) throws InterruptedException {
    RecordBuffer recordBuffer = current.recordBuffer();
    StreamState streamState = current.streamState();
    commands.release(streamState, stored);
    List<SourceRecord> records =
        recordBuffer.isEmpty() && commands.apply(streamState) ? new ArrayList<>() : current.poll();
    // A transform may drop the record that carries a new state, but not a heartbeat.
    SourceOffset last = released;
    boolean newState = last == null || last.state().revision() != streamState.state().revision();
    boolean moved =
        last != null
            && (last.lsn() != streamState.position()
                || last.catalogLsn() != streamState.catalogPosition());
    positionUnsent |= moved;
    if (recordBuffer.isEmpty()
        && (newState || (positionUnsent && lastPoll - lastHeartbeat >= POSITION_NANOS))) {
      records.add(heartbeat.apply(recordBuffer.advance()));
      lastHeartbeat = lastPoll;
      positionUnsent = false;
    }
    if (!records.isEmpty()) {
      released = recordBuffer.sourceOffset();
      failures = 0;
    }
    return records;
  }

  private void disconnect(String reason) {
    PostgresReplication current = replication;
    replication = null;
    if (current != null) {
      current.close();
    }
    Instant now = Instant.now();
    if (!closed && (now.isAfter(nextWarning) || !reason.equals(waitingFor))) {
      LOG.warn("{}. Retrying.", reason.replaceFirst("\\.$", ""));
      nextWarning = now.plus(WARN_EVERY);
    }
    waitingFor = reason;
    starting = false;
    nextAttempt =
        now.plusMillis(Math.min(100L << Math.min(failures++, 10), MAX_BACKOFF.toMillis()));
  }

  /** What this process has sent may be ahead of the store; so may what another instance stored. */
  private @Nullable SourceOffset latest() {
    SourceOffset theirs = readStore();
    SourceOffset ours = released;
    return ours == null || (theirs != null && theirs.isAfter(ours)) ? theirs : ours;
  }

  /** Reads the offset back from the host's store. */
  public @Nullable SourceOffset readStore() {
    Map<String, Object> offset = store.get();
    SourceOffset sourceOffset = offset == null ? null : SourceOffset.read(offset, stored);
    stored = sourceOffset;
    return sourceOffset;
  }

  /**
   * Answers the server's keepalives, and confirms the slot up to the stored offset. Call it often,
   * also while polls are held up.
   */
  public void sendStatus() {
    PostgresReplication current = replication;
    SourceOffset durable = stored;
    if (current != null) {
      try {
        // Until a resync has stored its first offset, the old one belongs to another history.
        current.sendStatus(
            durable == null || durable.state().history().resync() ? 0 : durable.lsn());
      } catch (PostgresException e) {
        current.close();
      }
    }
  }

  /**
   * Cuts the connection if its sender has gone, or the server is going down and would wait for us.
   */
  void checkSender(Supplier<Optional<ReplicationSlot>> slot) {
    PostgresReplication current = replication;
    try {
      if (slot.get()
          .filter(found -> current == null || found.pid() == current.senderPid())
          .isPresent()) {
        return;
      }
    } catch (PostgresException e) {
      if (!e.isUnreachable()) {
        return;
      }
    }
    if (current != null) {
      current.close();
    }
  }

  /** Applies the command between two polls. Cancel the result to withdraw it. */
  public CompletableFuture<CommandResult> submit(SourceCommand command) {
    return commands.submit(command);
  }

  /** Whether a backfill waits for the next offset to be stored. */
  public boolean awaitsStore() {
    return commands.awaitsStore();
  }

  /** The last offset that was read back: everything before it is durable. */
  public @Nullable SourceOffset stored() {
    return stored;
  }

  /** Whether the first attempt to connect has yet to end. */
  public boolean isStarting() {
    return starting;
  }

  /** Why nothing is being streamed, or null. */
  public @Nullable String waitingFor() {
    return waitingFor;
  }

  /** How long the host has been busy with the last records. */
  Duration sinceLastPoll() {
    return Duration.ofNanos(System.nanoTime() - lastPoll);
  }

  @Override
  public void close() {
    closed = true;
    PostgresReplication current = replication;
    if (current != null) {
      current.close();
    }
  }
}
