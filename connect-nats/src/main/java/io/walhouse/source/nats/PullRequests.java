package io.walhouse.source.nats;

import static java.util.Objects.requireNonNullElse;

import io.nats.client.Connection;
import io.nats.client.PullRequestOptions;
import io.nats.client.api.ConsumerConfiguration;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/** Asks a JetStream consumer for messages, one request at a time, and tracks the last request. */
final class PullRequests {
  private static final int PULL_MESSAGES = 65_536;
  private static final Duration PULL_EXPIRY = Duration.ofSeconds(1);
  private static final Duration ANSWER_TIMEOUT = PULL_EXPIRY.multipliedBy(3);
  private static final Duration PAUSE_AFTER_EMPTY = Duration.ofMillis(100);
  private static final int ENVELOPE_BYTES = 16 << 10;

  private final Connection connection;
  private final String subject;
  private final String deliveries;

  /** How many more messages the last request may bring. */
  private final AtomicInteger expected = new AtomicInteger();

  private volatile boolean delivering = true;
  private int pulled;
  private long pullNanos;

  enum State {
    /** It is too early for the next request. */
    OPEN,
    OVER,
    /** It timed out with neither a message nor a notice from the server. */
    UNANSWERED
  }

  /** {@code deliveries} is the subject that the server sends the messages to. */
  PullRequests(Connection connection, String stream, String consumer, String deliveries) {
    this.connection = connection;
    this.deliveries = deliveries;
    subject = "$JS.API.CONSUMER.MSG.NEXT." + stream + "." + consumer;
  }

  void send(ConsumerConfiguration limits, long roomBytes) {
    // A pull that is smaller than the next message would never get past it.
    long bytes =
        Math.max(Math.min(roomBytes, 4 << 20), connection.getMaxPayload() + ENVELOPE_BYTES);
    pulled = (int) within(PULL_MESSAGES, limits.getMaxBatch());
    long expiry =
        within(
            PULL_EXPIRY.toMillis(),
            requireNonNullElse(limits.getMaxExpires(), Duration.ZERO).toMillis());
    byte[] request =
        PullRequestOptions.builder(pulled)
            .maxBytes(within(bytes, limits.getMaxBytes()))
            .expiresIn(expiry)
            .build()
            .serialize();
    delivering = false;
    expected.set(pulled);
    pullNanos = System.nanoTime();
    connection.publish(subject, deliveries, request);
  }

  private static long within(long wanted, long limit) {
    return limit > 0 ? Math.min(wanted, limit) : wanted;
  }

  /** Counts a message, on any thread. Returns whether it was the last of its request. */
  boolean countDelivery() {
    delivering = true;
    return expected.decrementAndGet() == 0;
  }

  /** Notes, on any thread, that the last request will bring no more. */
  void end() {
    expected.set(0);
  }

  State state() {
    long age = System.nanoTime() - pullNanos;
    int left = expected.get();
    if (left <= 0) {
      // A server that refuses every pull must not be asked in a tight loop.
      return delivering || age > PAUSE_AFTER_EMPTY.toNanos() ? State.OVER : State.OPEN;
    }
    if (age < ANSWER_TIMEOUT.toNanos()) {
      return State.OPEN;
    }
    return left == pulled ? State.UNANSWERED : State.OVER;
  }
}
