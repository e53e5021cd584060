package io.walhouse.source.pipeline;

import io.walhouse.source.capture.Ledger;
import io.walhouse.source.capture.Outbox;
import io.walhouse.source.catalog.OutdatedException;
import io.walhouse.source.postgres.GapException;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.NotYetException;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Slot;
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
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link Pipeline} running through outages, and confirms the slot up to the offset that the
 * host has stored, never further. One thread polls; the other methods are safe from any thread.
 */
public final class Replicator implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);
  private static final long POSITION_NANOS = 1_000_000_000;
  private static final Duration MAX_BACKOFF = Duration.ofSeconds(2);
  private static final Duration WARN_EVERY = Duration.ofSeconds(30);
  private static final Duration SILENCE = Duration.ofMinutes(2);
  private static final int WAIT_MILLIS = 50;

  private final Setup setup;
  private final Supplier<@Nullable Map<String, Object>> store;
  private final Function<Checkpoint, SourceRecord> heartbeat;
  private final Commands commands = new Commands();
  private volatile @Nullable Pipeline pipeline;
  private volatile @Nullable Checkpoint released;
  private volatile @Nullable Checkpoint stored;
  private volatile @Nullable String waitingFor = "Starting";
  private volatile long lastPoll = System.nanoTime();
  private volatile boolean closed;
  private long lastHeartbeat = System.nanoTime();
  private Instant nextAttempt = Instant.MIN;
  private Instant nextWarning = Instant.MIN;
  private boolean owesHeartbeat;
  private boolean answered;
  private @Nullable GapException gap;
  private int failures;

  /** {@code store} reads the stored offset; {@code heartbeat} makes a record that only moves it. */
  public Replicator(
      Setup setup,
      Supplier<@Nullable Map<String, Object>> store,
      Function<Checkpoint, SourceRecord> heartbeat) {
    this.setup = setup;
    this.store = store;
    this.heartbeat = heartbeat;
  }

  public List<SourceRecord> poll() throws InterruptedException {
    lastPoll = System.nanoTime();
    Pipeline current = pipeline;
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
      if (!closed && (!e.isPassing() || (e.isUnanswered() && !answered && latest() == null))) {
        throw e.toProblem(current == null ? "Walhouse was connecting" : "streaming changes");
      }
      answered |= !e.isUnanswered();
      disconnect("Postgres is unavailable: " + e.getMessage());
    } catch (GapException e) {
      gap = e;
      disconnect(e.what() + " Walhouse stops once its position is stored");
    } catch (NotYetException | OutdatedException e) {
      disconnect(String.valueOf(e.getMessage()));
    } catch (RejectedExecutionException | CancellationException e) {
      // Another thread closed the pipeline while a copy was starting a chunk.
      disconnect("The connection to Postgres was given up");
    }
    return gap == null || closed || Instant.now().isBefore(nextAttempt)
        ? List.of()
        : storeBefore(gap);
  }

  /** A gap may show only against what this process has sent. The next start must find it too. */
  private List<SourceRecord> storeBefore(GapException found) {
    Checkpoint ours = released;
    Checkpoint theirs = readStore();
    if (ours == null
        || (theirs != null
            && (theirs.isAfter(ours)
                || (theirs.lsn() == ours.lsn() && theirs.witness().equals(ours.witness()))))) {
      throw found;
    }
    nextAttempt = Instant.now().plusSeconds(1);
    return List.of(heartbeat.apply(ours));
  }

  private void connect() {
    Session session = setup.server().open(SILENCE);
    answered = true;
    Pipeline opened =
        Pipeline.open(setup, session, this::latest, released != null, commands.withheld());
    pipeline = opened;
    if (closed) {
      opened.close();
    }
    waitingFor = null;
    nextWarning = Instant.MIN;
    LOG.info(
        "Streaming changes of {} tables from {}",
        opened.ledger().state().tables().size(),
        Lsn.format(opened.ledger().position()));
  }

  private List<SourceRecord> poll(Pipeline current) throws InterruptedException {
    Outbox outbox = current.outbox();
    Ledger ledger = current.ledger();
    commands.release(ledger, stored);
    List<SourceRecord> records =
        outbox.isEmpty() && commands.apply(ledger) ? new ArrayList<>() : current.poll();
    // A transform may drop the record that carries a new state; a heartbeat it lets pass.
    Checkpoint last = released;
    boolean newState = last == null || last.state().revision() != ledger.state().revision();
    boolean moved = last != null && last.lsn() != ledger.position();
    owesHeartbeat |= moved;
    if (outbox.isEmpty()
        && (newState || (owesHeartbeat && lastPoll - lastHeartbeat >= POSITION_NANOS))) {
      records.add(heartbeat.apply(outbox.advance()));
      lastHeartbeat = lastPoll;
      owesHeartbeat = false;
    }
    if (!records.isEmpty()) {
      released = outbox.checkpoint();
      failures = 0;
    }
    return records;
  }

  private void disconnect(String reason) {
    Pipeline current = pipeline;
    pipeline = null;
    if (current != null) {
      current.close();
    }
    Instant now = Instant.now();
    if (!closed && (now.isAfter(nextWarning) || !reason.equals(waitingFor))) {
      LOG.warn("{}. Retrying.", reason.replaceFirst("\\.$", ""));
      nextWarning = now.plus(WARN_EVERY);
    }
    waitingFor = reason;
    nextAttempt =
        now.plusMillis(Math.min(100L << Math.min(failures++, 10), MAX_BACKOFF.toMillis()));
  }

  /** What this process has sent may be ahead of the store; so may what another instance stored. */
  private @Nullable Checkpoint latest() {
    Checkpoint theirs = readStore();
    Checkpoint ours = released;
    return ours == null || (theirs != null && theirs.isAfter(ours)) ? theirs : ours;
  }

  /** Reads the offset back from the host's store. */
  public @Nullable Checkpoint readStore() {
    Map<String, Object> offset = store.get();
    Checkpoint checkpoint = offset == null ? null : Checkpoint.read(offset, stored);
    stored = checkpoint;
    return checkpoint;
  }

  /**
   * Answers the server and confirms what is stored. Call it often, also while polls are held up.
   */
  public void report() {
    Pipeline current = pipeline;
    Checkpoint durable = stored;
    if (current != null) {
      try {
        // Until a resync has stored its first offset, the old one belongs to another history.
        current.report(durable == null || durable.state().history().resync() ? 0 : durable.lsn());
      } catch (PostgresException e) {
        current.close();
      }
    }
  }

  /**
   * Cuts the connection if its sender has gone, or the server is going down and would wait for us.
   */
  public void checkSender(Supplier<Optional<Slot>> slot) {
    Pipeline current = pipeline;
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

  /** Changes the state between two polls. Cancel the result to withdraw the change. */
  public CompletableFuture<State> submit(UnaryOperator<State> change) {
    return commands.submit(change);
  }

  /** Whether a copy waits for the next offset to be stored. */
  public boolean awaitsStore() {
    return commands.awaitsStore();
  }

  /** The last offset that was read back: everything before it is durable. */
  public @Nullable Checkpoint stored() {
    return stored;
  }

  /** Why nothing is being streamed, or null. */
  public @Nullable String waitingFor() {
    return waitingFor;
  }

  /** How long the host has been busy with the last records. */
  public Duration sinceLastPoll() {
    return Duration.ofNanos(System.nanoTime() - lastPoll);
  }

  @Override
  public void close() {
    closed = true;
    Pipeline current = pipeline;
    if (current != null) {
      current.close();
    }
  }
}
