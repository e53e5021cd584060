package io.walhouse.standalone.state;

import io.walhouse.contract.Problem;
import io.walhouse.source.Source;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.standalone.engine.Host;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The state of a source that runs in this process. */
public final class LiveState implements StateAccess {
  private static final Duration PATIENCE = Duration.ofSeconds(15);
  private static final long LOOK_MILLIS = 20;

  private final Host host;

  public LiveState(Host host) {
    this.host = host;
  }

  @Override
  public String name() {
    return host.source().name();
  }

  @Override
  public State read() throws InterruptedException {
    return await(
        () -> stored().filter(state -> !state.history().resync()),
        "Walhouse is still starting, or creating its tables");
  }

  @Override
  public State change(UnaryOperator<State> change) throws InterruptedException {
    CompletableFuture<State> changed =
        await(this::source, "The source has not started yet").submit(change);
    try {
      State state =
          await(
              () -> Optional.ofNullable(changed.getNow(null)),
              "The source is held up, so nothing was changed");
      return await(
          () ->
              stored()
                  .filter(durable -> durable.revision() >= state.revision())
                  .map(durable -> state),
          "The change was made, but is not stored yet");
    } finally {
      changed.cancel(false);
    }
  }

  private Optional<Source> source() {
    return Optional.ofNullable(host.postgres());
  }

  private Optional<State> stored() {
    return source().map(source -> source.status().stored()).map(Checkpoint::state);
  }

  private <T> T await(Supplier<Optional<T>> condition, String failure) throws InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    for (Optional<T> value; ; Thread.sleep(LOOK_MILLIS)) {
      value = condition.get();
      if (value.isPresent()) {
        return value.get();
      }
      if (Instant.now().isAfter(deadline)) {
        throw new Problem(failure + ".", "The log says what source " + name() + " is waiting for.");
      }
    }
  }
}
