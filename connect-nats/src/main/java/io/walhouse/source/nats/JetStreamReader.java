package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.nats.client.Connection;
import io.nats.client.Dispatcher;
import io.nats.client.Message;
import io.nats.client.api.ServerInfo;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.contract.runtime.Polling;
import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Pulls from a durable consumer while the buffer has room, and acknowledges what is stored. It has
 * a thread of its own, because an outage of ClickHouse holds up the host's, and the server must go
 * on hearing that the messages are in progress.
 */
final class JetStreamReader implements SubjectReader {
  private static final Logger LOG = LoggerFactory.getLogger(JetStreamReader.class);
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration FALLBACK_ACK_WAIT = Duration.ofSeconds(3);
  private static final Duration CHECK_EVERY = Duration.ofSeconds(5);
  private static final Duration TICK = Duration.ofMillis(100);

  private static final int ATTEMPTS_PER_WARNING = 30;
  private static final byte[] ACK = {};
  private static final byte[] IN_PROGRESS = "+WPI".getBytes(US_ASCII);

  private final Connection connection;
  private final DurableConsumer consumer;
  private final String stream;
  private final MessageBuffer buffer;
  private final MessageBuffer.Inbox inbox;
  private final Consumer<RuntimeException> failure;
  private final String deliveries;
  private final PullRequests pulls;
  private final long streamSerial;
  private final Thread thread = DaemonThreads.named("walhouse-jetstream").newThread(this::run);
  private final Queue<MessageBatch> stored = new ConcurrentLinkedQueue<>();

  /** Messages under other subjects than expected. The stream may have changed since it was read. */
  private final Queue<Message> unexpected = new ConcurrentLinkedQueue<>();

  private volatile Predicate<String> wanted;
  private volatile @Nullable StreamPosition last;

  /** The last message of a consumer that is gone, and when that was noticed. */
  private long oldConsumerLastNanos;

  private long replacedNanos = System.nanoTime();
  private long checkedNanos = System.nanoTime();
  private ServerInfo checkedServer;

  private long progressNanos = System.nanoTime();

  private int failedAttempts;
  private volatile boolean paused;
  private volatile boolean closed;

  JetStreamReader(
      Connection connection,
      StreamLookup streams,
      String stream,
      MessageBuffer buffer,
      MessageBuffer.Inbox inbox,
      Consumer<RuntimeException> failure)
      throws IOException {
    this.connection = connection;
    this.stream = stream;
    this.buffer = buffer;
    this.inbox = inbox;
    this.failure = failure;
    deliveries = connection.createInbox();
    pulls = new PullRequests(connection, stream, inbox.subject.consumer(), deliveries);
    streamSerial = UUID.nameUUIDFromBytes(stream.getBytes(UTF_8)).getLeastSignificantBits() << 32;
    checkedServer = connection.getServerInfo();
    consumer = new DurableConsumer(streams, stream, inbox.subject);
    wanted = wanted(consumer);
    inbox.expectAtMost(consumer.configuration().getMaxAckPending());
  }

  private static Predicate<String> wanted(DurableConsumer consumer) {
    String stored = consumer.filter().stored();
    return stored == null || consumer.configuration().getFilterSubject() != null
        ? any -> true
        : SubjectWildcards.matcher(stored);
  }

  void start(Dispatcher dispatcher) {
    dispatcher.subscribe(deliveries, this::receive);

    thread.start();
  }

  private void receive(Message message) throws InterruptedException {
    String reply = message.getReplyTo();
    // The server's notice that a pull has ended is the only message with no reply subject.
    // The client reports that as an empty reply subject.
    if (reply == null || reply.isEmpty()) {
      pulls.end();
      LockSupport.unpark(thread);
      return;
    }

    AckSubject ack = AckSubject.parse(reply);
    if (!ack.repeated()) {
      last = new StreamPosition(ack.sequence(), ack.nanos());
    }
    if (wanted.test(message.getSubject())) {
      take(message, ack);
    } else {
      unexpected.add(message);
    }
    if (pulls.countDelivery()) {
      LockSupport.unpark(thread);
    }
  }

  private void take(Message message, AckSubject ack) throws InterruptedException {
    long serial = streamSerial + ack.sequence();
    if (!ack.repeated()
        || inbox.batches().stream().noneMatch(batch -> batch.holds(ack.nanos(), serial))) {
      inbox.add(ack.nanos(), serial, message.getSubject(), message.getReplyTo(), message.getData());
    }
  }

  private void run() {
    while (!closed) {
      try {
        if (connection.getStatus() != Connection.Status.CONNECTED || !work()) {
          LockSupport.parkNanos(TICK.toNanos());
        }
      } catch (IOException | IllegalStateException e) {
        // The client refuses to publish in this way while its connection is broken.
        if (failedAttempts++ % ATTEMPTS_PER_WARNING == 0) {
          LOG.warn("Retrying stream {}: {}", stream, e.getMessage());
        }
        LockSupport.parkNanos(RETRY_PAUSE.toNanos());
      } catch (InterruptedException e) {
        return;
      } catch (RuntimeException e) {
        failure.accept(e);
        unexpected.clear();
        paused = true;
      }
    }
  }

  /** Returns whether there is more to do at once. */
  private boolean work() throws IOException, InterruptedException {
    // The client has new information after each reconnect.
    if (!paused
        && (!connection.getServerInfo().equals(checkedServer)
            || System.nanoTime() - checkedNanos > CHECK_EVERY.toNanos())) {
      check();
    }
    handleUnexpected();
    if (!paused && buffer.wantsMore() && isPullOver()) {
      pulls.send(consumer.configuration(), buffer.share());
    }
    reportProgress();
    MessageBatch batch = stored.peek();
    if (batch == null) {
      return false;
    }
    for (ReceivedMessage message : batch.messages()) {
      // Its sequence may belong to another message now.
      if (batch.openedNanos - replacedNanos > 0 || message.nanos() > oldConsumerLastNanos) {
        connection.publish(message.reply().toString(), ACK);
      }
    }
    buffer.release(stored.remove());
    return true;
  }

  private void check() throws IOException {
    ServerInfo server = connection.getServerInfo();
    StreamPosition position = last;
    if (consumer.check(position)) {
      last = null;
      oldConsumerLastNanos = position == null ? 0 : position.nanos();
      replacedNanos = System.nanoTime();
      pulls.end();
    } else if (position != null) {
      consumer.storePosition(position);
    }
    wanted = wanted(consumer);
    inbox.expectAtMost(consumer.configuration().getMaxAckPending());
    failedAttempts = 0;
    checkedServer = server;
    checkedNanos = System.nanoTime();
  }

  /** Writes each unexpected message, unless the stream shows that it belongs to another subject. */
  private void handleUnexpected() throws IOException, InterruptedException {
    int count = unexpected.size();
    if (count > 0) {
      SubjectFilter filter = consumer.reloadFilter();
      wanted = wanted(consumer);
      for (int i = 0; i < count; i++) {
        Message message = unexpected.remove();
        if (filter.excludes(message.getSubject())) {
          connection.publish(message.getReplyTo(), ACK);
        } else {
          take(message, AckSubject.parse(message.getReplyTo()));
        }
      }
    }
  }

  /** Nothing answers a pull if the consumer is gone, or if the connection broke meanwhile. */
  private boolean isPullOver() throws IOException {
    PullRequests.State state = pulls.state();
    if (state == PullRequests.State.UNANSWERED) {
      check();
    }
    return state != PullRequests.State.OPEN;
  }

  /**
   * Tells the server that held messages are in progress, before two thirds of its ack_wait are
   * over.
   */
  private void reportProgress() {
    long interval =
        requireNonNullElse(consumer.configuration().getAckWait(), FALLBACK_ACK_WAIT).toNanos() / 3;
    long now = System.nanoTime();
    if (now - progressNanos < interval) {
      return;
    }
    progressNanos = now;
    for (MessageBatch batch : inbox.batches()) {
      if (now - batch.openedNanos >= interval) {
        batch
            .messages()
            .forEach(message -> connection.publish(message.reply().toString(), IN_PROGRESS));
      }
    }
  }

  @Override
  public void settle(MessageBatch batch) {
    stored.add(batch);
    LockSupport.unpark(thread);
  }

  @Override
  public void pause() {
    paused = true;
  }

  /** Gives the acknowledgements that are due a moment to leave. */
  @Override
  public void close() {
    paused = true;
    Polling.every(Duration.ofMillis(1)).atMost(CLOSE_TIMEOUT).untilOrInterrupted(stored::isEmpty);
    closed = true;
    StreamPosition position = last;
    if (position != null && connection.getStatus() == Connection.Status.CONNECTED) {
      consumer.storePosition(position);
    }
  }
}
