package io.walhouse.standalone.embedded;

import io.walhouse.contract.runtime.Polling;
import io.walhouse.sink.client.ServerUnavailableException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Repeats a request to one of the standalone's own tables until ClickHouse is back. No layer above
 * or below it retries.
 */
final class OutageRetry {
  private static final Logger LOG = LoggerFactory.getLogger(OutageRetry.class);
  private static final Polling POLLING = Polling.every(Duration.ofMillis(500));
  private static final Duration WARN_EVERY = Duration.ofSeconds(30);

  private final BooleanSupplier stopping;
  private Instant nextWarning = Instant.MIN;

  private OutageRetry(BooleanSupplier stopping) {
    this.stopping = stopping;
  }

  /** Gives up, with the last failure, only when told to stop. */
  static <T> T retry(Supplier<T> request, BooleanSupplier stopping) {
    OutageRetry retry = new OutageRetry(stopping);
    try {
      return POLLING.untilPresent(() -> retry.attempt(request)).orElseThrow();
    } catch (InterruptedException e) {
      // A last attempt gives the caller either the answer or the outage itself.
      Thread.currentThread().interrupt();
      return request.get();
    }
  }

  private <T> Optional<T> attempt(Supplier<T> request) {
    try {
      return Optional.of(request.get());
    } catch (ServerUnavailableException e) {
      if (stopping.getAsBoolean() || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      if (Instant.now().isAfter(nextWarning)) {
        LOG.warn(
            "{} Retrying; check CH_CONNECTION (clickhouse.url) if this continues.", e.getMessage());
        nextWarning = Instant.now().plus(WARN_EVERY);
      }
      return Optional.empty();
    }
  }
}
