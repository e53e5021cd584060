package io.walhouse.standalone.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.runtime.Initializer;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.standalone.config.ConnectorSettings;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The engine's offset store, on an {@link OffsetTable}. */
public final class ClickHouseOffsetStore implements OffsetBackingStore {
  /** By connector. The engine makes its store from a class name, and passes it only text. */
  private static final Map<String, OffsetTable> TABLES = new ConcurrentHashMap<>();

  private static final Logger LOG = LoggerFactory.getLogger(ClickHouseOffsetStore.class);

  private static final Duration WARN_EVERY = Duration.ofSeconds(30);

  private OffsetTable table;
  private volatile boolean stopped;
  private Instant nextWarning = Instant.MIN;

  static void provide(String connector, OffsetTable table) {
    TABLES.put(connector, table);
  }

  @Initializer
  @Override
  public void configure(WorkerConfig config) {
    table = requireNonNull(TABLES.get(config.originalsStrings().get(ConnectorSettings.NAME)));
  }

  @Override
  public void start() {}

  /** Waits out an outage: without its offset a source can do nothing. */
  @Override
  public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
    Map<ByteBuffer, ByteBuffer> values = new HashMap<>();
    for (ByteBuffer key : keys) {
      values.put(
          key,
          OutageRetry.retry(() -> table.get(text(key)), () -> stopped)
              .map(value -> ByteBuffer.wrap(value.getBytes(UTF_8)))
              .orElse(null));
    }
    return CompletableFuture.completedFuture(values);
  }

  /**
   * After a failure the engine offers the offsets again, but does not report it. So {@link
   * EmbeddedPipeline} asks the table for failures.
   */
  @Override
  public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, Callback<Void> callback) {
    try {
      values.forEach((key, value) -> table.put(text(key), value == null ? "" : text(value)));
    } catch (ConnectException e) {
      if (e instanceof ServerUnavailableException
          && !Thread.currentThread().isInterrupted()
          && Instant.now().isAfter(nextWarning)) {
        LOG.warn(
            "The offset cannot be stored, so Postgres keeps its WAL for now. {}", e.getMessage());
        nextWarning = Instant.now().plus(WARN_EVERY);
      }
      return CompletableFuture.failedFuture(e);
    }
    nextWarning = Instant.MIN;
    callback.onCompletion(null, null);
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public Set<Map<String, Object>> connectorPartitions(String connector) {
    throw new UnsupportedOperationException("Only a worker's REST API lists partitions");
  }

  @Override
  public void stop() {
    stopped = true;
  }

  private static String text(ByteBuffer bytes) {
    return UTF_8.decode(bytes.duplicate()).toString();
  }
}
