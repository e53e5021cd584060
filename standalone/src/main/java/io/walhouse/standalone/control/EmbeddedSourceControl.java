package io.walhouse.standalone.control;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.source.PostgresSource;
import io.walhouse.source.api.CommandResult;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A source that runs in this process. */
public final class EmbeddedSourceControl implements SourceControl {
  private static final Polling POLLING =
      Polling.every(Duration.ofMillis(20)).atMost(Duration.ofSeconds(15));

  private final EmbeddedPipeline pipeline;

  public EmbeddedSourceControl(EmbeddedPipeline pipeline) {
    this.pipeline = pipeline;
  }

  @Override
  public String name() {
    return pipeline.source().name();
  }

  @Override
  public StateReport read() throws InterruptedException {
    return await(
        () -> stored().filter(state -> !state.resyncPending()),
        "Walhouse is still starting, or creating its tables");
  }

  @Override
  public StateReport apply(SourceCommand command) throws InterruptedException {
    CompletableFuture<CommandResult> result =
        await(this::source, "The source has not started yet").submit(command);
    try {
      StateReport state =
          await(
                  () -> Optional.ofNullable(result.getNow(null)),
                  "The source is held up, so nothing was changed")
              .state();
      return await(
          () ->
              stored()
                  .filter(durable -> durable.revision() >= state.revision())
                  .map(durable -> state),
          "The change was made, but is not stored yet");
    } finally {
      result.cancel(false);
    }
  }

  private Optional<PostgresSource> source() {
    return Optional.ofNullable(pipeline.postgres());
  }

  private Optional<StateReport> stored() {
    return source().map(source -> source.status().stored());
  }

  private <T> T await(Polling.Probe<Optional<T>> probe, String failure)
      throws InterruptedException {
    return POLLING
        .untilPresent(probe)
        .orElseThrow(
            () ->
                new ActionableException(
                    failure + ".", "The log says what source " + name() + " is waiting for."));
  }
}
