package io.walhouse.source;

import io.walhouse.contract.ActionableException;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Watches the producer of a source in a Connect worker.
 *
 * <p>The producer's {@code buffer.memory} counts compressed bytes, but the worker keeps each record
 * uncompressed until it is acknowledged. Records that repeat their schema shrink so well that a
 * slow broker would fill the worker's heap, so this holds the task back by uncompressed bytes.
 */
public final class ProducerGuard
    implements ProducerInterceptor<byte @Nullable [], byte @Nullable []> {
  private static final long MAX_UNACKNOWLEDGED_BYTES = 16 << 20;

  /** About what the objects around a record's bytes take. */
  private static final int OVERHEAD = 512;

  private long unacknowledged;
  private boolean closed;

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public synchronized ProducerRecord<byte @Nullable [], byte @Nullable []> onSend(
      ProducerRecord<byte @Nullable [], byte @Nullable []> record) {
    try {
      while (unacknowledged > MAX_UNACKNOWLEDGED_BYTES && !closed) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    unacknowledged += OVERHEAD + length(record.key()) + length(record.value());
    return record;
  }

  @Override
  public synchronized void onAcknowledgement(RecordMetadata metadata, @Nullable Exception failure) {
    boolean wasFull = unacknowledged > MAX_UNACKNOWLEDGED_BYTES;
    // A failure does not tell the record's size. Counting too little is better than a stall.
    unacknowledged = failure == null ? Math.max(0, unacknowledged - size(metadata)) : 0;
    if (wasFull) {
      notifyAll();
    }
    // An interceptor cannot replace the exception, but what it adds shows in the task's trace.
    if (failure instanceof RecordTooLargeException && failure.getSuppressed().length == 0) {
      failure.addSuppressed(
          new ActionableException(
              "A row for topic " + metadata.topic() + " is larger than Kafka accepts.",
              "Raise max.message.bytes on that topic, and producer.override.max.request.size and producer.override.buffer.memory on this connector, or leave the large column out. Then restart the task."));
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  private static long size(RecordMetadata metadata) {
    return (long) OVERHEAD
        + Math.max(0, metadata.serializedKeySize())
        + Math.max(0, metadata.serializedValueSize());
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
