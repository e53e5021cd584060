package io.walhouse.standalone.state;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.PostgresSource;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.standalone.engine.EmbeddedPipeline;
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

  private final EmbeddedPipeline pipeline;

  public LiveState(EmbeddedPipeline pipeline) {
    this.pipeline = pipeline;
  }

  @Override
  public String name() {
    return pipeline.source().name();
  }

  @Override
  public ReplicationState read() throws InterruptedException {
    return await(
        () -> stored().filter(state -> !state.history().resync()),
        "Walhouse is still starting, or creating its tables");
  }

  @Override
  public ReplicationState change(UnaryOperator<ReplicationState> change)
      throws InterruptedException {
    CompletableFuture<ReplicationState> changed =
        await(this::source, "The source has not started yet").submit(change);
    try {
      ReplicationState state =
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

  private Optional<PostgresSource> source() {
    return Optional.ofNullable(pipeline.postgres());
  }

  private Optional<ReplicationState> stored() {
    return source().map(source -> source.status().stored()).map(SourceOffset::state);
  }

  private <T> T await(Supplier<Optional<T>> condition, String failure) throws InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    for (Optional<T> value; ; Thread.sleep(LOOK_MILLIS)) {
      value = condition.get();
      if (value.isPresent()) {
        return value.get();
      }
      if (Instant.now().isAfter(deadline)) {
        throw new ActionableException(
            failure + ".", "The log says what source " + name() + " is waiting for.");
      }
    }
  }
}
