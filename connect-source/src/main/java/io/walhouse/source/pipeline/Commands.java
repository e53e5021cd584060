package io.walhouse.source.pipeline;

import io.walhouse.source.capture.Ledger;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.State;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Changes of the state that come from outside. Unlike what the WAL or the catalog calls for, they
 * do not come again after a crash. So a copy that they ask for begins only once it is stored: half
 * a copy doubles a keyless table's rows, and its BEGIN tells the sink that a gap is being mended.
 */
final class Commands {
  private final Queue<Command> waiting = new ConcurrentLinkedQueue<>();

  /** The attempt that was asked for, by job. */
  private final Map<Integer, Integer> unstored = new HashMap<>();

  private volatile boolean awaitingStore;

  private record Command(UnaryOperator<State> change, CompletableFuture<State> result) {}

  /** Safe from any thread. */
  CompletableFuture<State> submit(UnaryOperator<State> change) {
    CompletableFuture<State> result = new CompletableFuture<>();
    waiting.add(new Command(change, result));
    return result;
  }

  /** Returns whether there were any. */
  boolean apply(Ledger ledger) {
    if (waiting.isEmpty()) {
      return false;
    }
    for (Command command; (command = waiting.poll()) != null; ) {
      if (!command.result().isDone()) {
        State before = ledger.state();
        ledger.set(command.change().apply(before));
        ledger.state().jobs().all().stream()
            .filter(job -> job.status().isActive() && !has(before, job.id(), job.attempt()))
            .forEach(job -> unstored.put(job.id(), job.attempt()));
        withhold(ledger);
        command.result().complete(ledger.state());
      }
    }
    return true;
  }

  /** Lets the jobs begin that the stored offset holds, and forgets those that are no more. */
  void release(Ledger ledger, @Nullable Checkpoint stored) {
    if (!unstored.isEmpty() && stored != null) {
      unstored
          .entrySet()
          .removeIf(
              job ->
                  has(stored.state(), job.getKey(), job.getValue())
                      || !has(ledger.state(), job.getKey(), job.getValue()));
      withhold(ledger);
    }
  }

  private void withhold(Ledger ledger) {
    ledger.withhold(withheld());
    awaitingStore = !unstored.isEmpty();
  }

  /** Safe from any thread. */
  boolean awaitsStore() {
    return awaitingStore;
  }

  Set<Integer> withheld() {
    return unstored.keySet();
  }

  private static boolean has(State state, int job, int attempt) {
    return state.jobs().get(job).map(Job::attempt).orElse(0) >= attempt;
  }
}
