package io.walhouse.source.nats;

import static java.util.Objects.requireNonNull;

import io.nats.client.Connection;
import io.nats.client.Dispatcher;
import io.nats.client.impl.NoOpStatistics;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.Polling;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection, with a {@link SubjectReader} for each subject. */
final class Subscriptions implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Subscriptions.class);
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(7);

  private final Connection connection;
  private final Dispatcher dispatcher;
  private final Map<MessageBuffer.Inbox, SubjectReader> readers = new HashMap<>();
  private @Nullable CompletableFuture<Boolean> drained;

  private Subscriptions(Connection connection) {
    this.connection = connection;
    dispatcher = connection.createDispatcher();
    // The client would drop what passes these limits. The ReadThrottle bounds its queue instead.
    dispatcher.setPendingLimits(0, 0);
  }

  /** After an {@link IOException} no message has been taken, and it may be called again. */
  static Subscriptions open(
      NatsConnectionFactory connectionFactory,
      NatsConfig config,
      MessageBuffer buffer,
      Consumer<RuntimeException> failure)
      throws IOException, InterruptedException {
    ReadThrottle throttle = new ReadThrottle();
    Subscriptions opened = new Subscriptions(connectionFactory.connect(throttle));
    throttle.dispatcher = opened.dispatcher;
    try {
      opened.subscribe(config, buffer, failure);
      return opened;
    } catch (IOException | RuntimeException e) {
      opened.close();
      throw e;
    }
  }

  private void subscribe(
      NatsConfig config, MessageBuffer buffer, Consumer<RuntimeException> failure)
      throws IOException {
    StreamLookup streams = new StreamLookup(connection, config.millis(NatsConfig.ACK_WAIT));
    for (MessageBuffer.Inbox inbox : buffer.inboxes()) {
      Optional<String> stream = streams.streamFor(inbox.subject);
      if (stream.isPresent()) {
        readers.put(
            inbox, new JetStreamReader(connection, streams, stream.get(), buffer, inbox, failure));
      }
      LOG.info(
          "Subject {} goes to {} from {}",
          inbox.subject.name(),
          inbox.subject.table(),
          stream.map(name -> "stream " + name).orElse("Core NATS, which cannot redeliver"));
    }
    for (MessageBuffer.Inbox inbox : buffer.inboxes()) {
      if (readers.get(inbox) instanceof JetStreamReader reader) {
        reader.start(dispatcher);
      } else {
        readers.put(inbox, new CoreNatsReader(dispatcher, buffer, inbox));
      }
    }
    flush();
    LOG.info("Subscribed to NATS");
  }

  void settle(MessageBatch batch) {
    requireNonNull(readers.get(batch.inbox)).settle(batch);
  }

  boolean canRedeliver(MessageBuffer.Inbox inbox) {
    return readers.get(inbox) instanceof JetStreamReader;
  }

  boolean isConnected() {
    return connection.getStatus() == Connection.Status.CONNECTED;
  }

  /** Null unless the client has given up reconnecting. */
  @Nullable ActionableException connectionLoss() {
    return connection.getStatus() != Connection.Status.CLOSED
        ? null
        : new ActionableException(
            "The connection to NATS is lost, and the attempts to reconnect have failed.",
            "Check the server and the login. A negative max_reconnect (nats.max.reconnects) allows any number of attempts.");
  }

  /** Unsubscribes. Returns whether all that the server sent before that is in the buffer. */
  boolean drain() {
    if (drained == null && isConnected()) {
      readers.values().forEach(SubjectReader::pause);
      // The call waits for the server, whose answer may lie behind messages that wait for a poll.
      drained =
          CompletableFuture.completedFuture(dispatcher)
              .thenComposeAsync(Subscriptions::unsubscribe);
    }
    return isConnected() ? drained != null && drained.isDone() : inTransit() <= 0;
  }

  private static CompletableFuture<Boolean> unsubscribe(Dispatcher dispatcher) {
    try {
      return dispatcher.drain(DRAIN_TIMEOUT);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return CompletableFuture.failedFuture(e);
    }
  }

  /** How many messages have been read from the socket, and are not yet in the buffer. */
  long inTransit() {
    return dispatcher.getPendingMessageCount();
  }

  private void flush() {
    try {
      if (isConnected()) {
        connection.flush(FLUSH_TIMEOUT);
      }
    } catch (TimeoutException e) {
      LOG.warn("NATS has not answered within {} seconds.", FLUSH_TIMEOUT.toSeconds());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    readers.values().forEach(SubjectReader::close);
    flush();
    try {
      connection.close();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Keeps the client from reading the socket while the buffer holds the dispatcher up. Its
   * statistics are the only code of ours that the reading thread calls.
   */
  private static final class ReadThrottle extends NoOpStatistics {
    private static final int MAX_MESSAGES = 8192;
    private static final int MAX_BYTES = 2 << 20;

    volatile @Nullable Dispatcher dispatcher;

    @Override
    public void registerRead(long bytes) {
      Dispatcher queue = dispatcher;
      if (queue != null && isFull(queue)) {
        Polling.every(Duration.ofMillis(1)).untilOrInterrupted(() -> !isFull(queue));
      }
    }

    private static boolean isFull(Dispatcher queue) {
      return queue.isActive()
          && (queue.getPendingMessageCount() > MAX_MESSAGES
              || queue.getPendingByteCount() > MAX_BYTES);
    }
  }
}
