package io.walhouse.standalone.engine;

import io.walhouse.sink.client.ServerUnavailableException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits for ClickHouse on behalf of the standalone's own small tables. */
final class OutageRetry {
  private static final Logger LOG = LoggerFactory.getLogger(OutageRetry.class);
  private static final Duration PAUSE = Duration.ofMillis(500);
  private static final int ATTEMPTS_PER_WARNING = 60;

  private OutageRetry() {}

  /** Gives up, with the last failure, only when told to stop. */
  static <T> T retry(Supplier<T> request, BooleanSupplier stopping) {
    for (int attempt = 0; ; attempt++) {
      try {
        return request.get();
      } catch (ServerUnavailableException e) {
        if (stopping.getAsBoolean() || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        if (attempt % ATTEMPTS_PER_WARNING == 0) {
          LOG.warn(
              "{} Retrying; check CH_CONNECTION (clickhouse.url) if this goes on.", e.getMessage());
        }
        LockSupport.parkNanos(PAUSE.toNanos());
      }
    }
  }
}
