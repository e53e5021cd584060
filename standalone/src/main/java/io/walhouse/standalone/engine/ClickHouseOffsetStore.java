package io.walhouse.standalone.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Initializer;
import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.client.ClickHouse;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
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
  /** The sink's settings stand behind this among the engine's. */
  static final String PREFIX = "offset.storage.sink.";

  private static final Logger LOG = LoggerFactory.getLogger(ClickHouseOffsetStore.class);

  private final Set<String> read = ConcurrentHashMap.newKeySet();
  private ClickHouse server;
  private OffsetTable table;
  private volatile boolean stopped;
  private boolean failing;

  @Initializer
  @Override
  public void configure(WorkerConfig config) {
    server = new ClickHouse(new SinkConfig(Prefixed.strip(PREFIX, config.originals())));
    table = new OffsetTable(server);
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
          Outages.retry(() -> get(text(key)), () -> stopped)
              .map(value -> ByteBuffer.wrap(value.getBytes(UTF_8)))
              .orElse(null));
    }
    return CompletableFuture.completedFuture(values);
  }

  private Optional<String> get(String key) {
    Optional<String> value = table.get(key);
    read.add(key);
    return value;
  }

  /** The engine offers the offsets again after a failure, and reports none. */
  @Override
  public Future<Void> set(Map<ByteBuffer, ByteBuffer> values, Callback<Void> callback) {
    try {
      values.forEach(
          (key, value) -> {
            if (!read.contains(text(key))) {
              get(text(key));
            }
            table.put(text(key), value == null ? "" : text(value));
          });
    } catch (ConnectException e) {
      if (!failing) {
        LOG.warn(
            "The offset cannot be stored, so Postgres keeps its WAL for now. {}", e.getMessage());
      }
      failing = true;
      return CompletableFuture.failedFuture(e);
    }
    failing = false;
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
    server.close();
  }

  private static String text(ByteBuffer bytes) {
    return UTF_8.decode(bytes.duplicate()).toString();
  }
}
