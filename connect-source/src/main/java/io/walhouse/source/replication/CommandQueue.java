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
 * Changes of the state that come from outside. Unlike what the WAL or the catalog calls for, they
 * do not come again after a crash. So a copy that they ask for begins only once it is stored: half
 * a copy doubles a keyless table's rows, and its BEGIN tells the sink that a gap is being mended.
 */
final class CommandQueue {
  private final Queue<Submitted> waiting = new ConcurrentLinkedQueue<>();

  /** The attempt that was asked for, by job. */
  private final Map<Integer, Integer> unstored = new HashMap<>();

  private volatile boolean awaitingStore;

  private record Submitted(SourceCommand command, CompletableFuture<CommandResult> result) {}

  /** Safe from any thread. */
  CompletableFuture<CommandResult> submit(SourceCommand command) {
    CompletableFuture<CommandResult> result = new CompletableFuture<>();
    waiting.add(new Submitted(command, result));
    return result;
  }

  /** Returns whether there were any. */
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

  /** Lets the jobs begin that the stored offset holds, and forgets those that are no more. */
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
