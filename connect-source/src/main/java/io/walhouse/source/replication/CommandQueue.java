package io.walhouse.source.replication;

import io.walhouse.source.api.CommandResult;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.capture.StreamState;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Holds commands until the polling thread applies them.
 *
 * <p>Unlike the WAL, a command is not replayed after a crash. So a backfill that it asks for begins
 * only once the job is stored. Otherwise a crash could leave half a backfill, which doubles the
 * rows of a table without a key, and whose first record has told the sink that a gap is being
 * filled.
 */
final class CommandQueue {
  private final Queue<Submitted> waiting = new ConcurrentLinkedQueue<>();

  /** The attempts that are not stored yet, by the id of their job. */
  private final Map<Integer, Integer> unstored = new HashMap<>();

  private volatile boolean awaitingStore;

  private record Submitted(SourceCommand command, CompletableFuture<CommandResult> result) {}

  /** Safe from any thread. */
  CompletableFuture<CommandResult> submit(SourceCommand command) {
    CompletableFuture<CommandResult> result = new CompletableFuture<>();
    waiting.add(new Submitted(command, result));
    return result;
  }

  /** Applies the waiting commands, and returns whether there were any. */
  boolean apply(StreamState streamState) {
    if (waiting.isEmpty()) {
      return false;
    }
    for (Submitted next; (next = waiting.poll()) != null; ) {
      if (!next.result().isDone()) {
        ReplicationState before = streamState.state();
        ReplicationState after = CommandApplier.apply(next.command(), before);
        streamState.set(after);
        after.jobs().all().stream()
            .filter(job -> job.status().isActive() && !has(before, job.id(), job.attempt()))
            .forEach(job -> unstored.put(job.id(), job.attempt()));
        withhold(streamState);
        next.result()
            .complete(
                new CommandResult(after.revision() != before.revision(), SourceReports.of(after)));
      }
    }
    return true;
  }

  /** Lets the jobs begin that are in the stored offset, and forgets those that no longer exist. */
  void release(StreamState streamState, @Nullable SourceOffset stored) {
    if (!unstored.isEmpty() && stored != null) {
      unstored
          .entrySet()
          .removeIf(
              job ->
                  has(stored.state(), job.getKey(), job.getValue())
                      || !has(streamState.state(), job.getKey(), job.getValue()));
      withhold(streamState);
    }
  }

  private void withhold(StreamState streamState) {
    streamState.withhold(withheld());
    awaitingStore = !unstored.isEmpty();
  }

  /** Safe from any thread. */
  boolean awaitsStore() {
    return awaitingStore;
  }

  Set<Integer> withheld() {
    return unstored.keySet();
  }

  private static boolean has(ReplicationState state, int job, int attempt) {
    return state.jobs().get(job).map(BackfillJob::attempt).orElse(0) >= attempt;
  }
}
