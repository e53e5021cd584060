package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.nats.client.Connection;
import io.nats.client.Dispatcher;
import io.nats.client.Message;
import io.nats.client.PullRequestOptions;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.ServerInfo;
import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Pulls from a durable consumer while the backlog has room, and acknowledges what is stored. It has
 * a thread of its own, because an outage of ClickHouse holds up the host's, and the server must go
 * on hearing that the messages are in progress.
 */
final class JetStreamReader implements SubjectReader {
  private static final Logger LOG = LoggerFactory.getLogger(JetStreamReader.class);
  private static final int PULL_MESSAGES = 65_536;
  private static final Duration PULL_EXPIRY = Duration.ofSeconds(1);
  private static final Duration SILENCE = PULL_EXPIRY.multipliedBy(3);
  private static final Duration CHECK_EVERY = Duration.ofSeconds(5);
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int ENVELOPE_BYTES = 16 << 10;
  private static final byte[] ACK = {};
  private static final byte[] IN_PROGRESS = "+WPI".getBytes(US_ASCII);

  private final Connection connection;
  private final DurableConsumer consumer;
  private final String stream;
  private final MessageBuffer buffer;
  private final MessageBuffer.Inbox inbox;
  private final Consumer<RuntimeException> failure;
  private final String deliveries;
  private final long streamSerial;
  private final Thread thread = new Thread(this::run, "walhouse-jetstream");
  private final Queue<MessageBatch> stored = new ConcurrentLinkedQueue<>();

  /** Messages under other subjects than expected. The stream may have changed since it was read. */
  private final Queue<Message> strangers = new ConcurrentLinkedQueue<>();

  /** How many more messages the last pull may bring. */
  private final AtomicInteger expected = new AtomicInteger();

  private volatile Predicate<String> wanted;
  private volatile @Nullable StreamPosition last;

  /** The last message of a consumer that is gone, and when that was noticed. */
  private long voidThroughNanos;

  private long replacedNanos = System.nanoTime();
  private long checkedNanos = System.nanoTime();
  private ServerInfo checkedServer;
  private int pulled;
  private long pullNanos;
  private long progressNanos = System.nanoTime();
  private volatile boolean delivering = true;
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
    streamSerial = UUID.nameUUIDFromBytes(stream.getBytes(UTF_8)).getLeastSignificantBits() << 32;
    checkedServer = connection.getServerInfo();
    consumer = new DurableConsumer(streams, stream, inbox.subject);
    wanted = wanted(consumer);
  }

  private static Predicate<String> wanted(DurableConsumer consumer) {
    String stored = consumer.filter().stored();
    return stored == null || consumer.configuration().getFilterSubject() != null
        ? any -> true
        : SubjectWildcards.matcher(stored);
  }

  void start(Dispatcher dispatcher) {
    dispatcher.subscribe(deliveries, this::receive);
    thread.setDaemon(true);
    thread.start();
  }

  private void receive(Message message) throws InterruptedException {
    String reply = message.getReplyTo();
    // The server's notice that a pull has ended is the only message with no reply subject.
    // The client makes an empty one of the gap that the server leaves in its place.
    if (reply == null || reply.isEmpty()) {
      expected.set(0);
      LockSupport.unpark(thread);
      return;
    }
    delivering = true;
    AckSubject ack = AckSubject.parse(reply);
    if (!ack.repeated()) {
      last = new StreamPosition(ack.sequence(), ack.nanos());
    }
    if (wanted.test(message.getSubject())) {
      take(message, ack);
    } else {
      strangers.add(message);
    }
    if (expected.decrementAndGet() == 0) {
      LockSupport.unpark(thread);
    }
  }

  private void take(Message message, AckSubject ack) throws InterruptedException {
    long serial = streamSerial + ack.sequence();
    if (!ack.repeated()
        || inbox.lots().stream().noneMatch(batch -> batch.holds(ack.nanos(), serial))) {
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
        LOG.warn("Retrying stream {}: {}", stream, e.getMessage());
        LockSupport.parkNanos(PULL_EXPIRY.toNanos());
      } catch (InterruptedException e) {
        return;
      } catch (RuntimeException e) {
        failure.accept(e);
        strangers.clear();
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
    judgeStrangers();
    if (!paused && buffer.wantsMore() && isPullOver()) {
      pull();
    }
    reportProgress();
    MessageBatch batch = stored.peek();
    if (batch == null) {
      return false;
    }
    for (ReceivedMessage message : batch.messages()) {
      // Its sequence may belong to another message now.
      if (batch.openedNanos - replacedNanos > 0 || message.nanos() > voidThroughNanos) {
        connection.publish(message.reply().toString(), ACK);
      }
    }
    buffer.release(stored.remove());
    return true;
  }

  private void check() throws IOException {
    ServerInfo server = connection.getServerInfo();
    StreamPosition mark = last;
    if (consumer.check(mark)) {
      last = null;
      voidThroughNanos = mark == null ? 0 : mark.nanos();
      replacedNanos = System.nanoTime();
      expected.set(0);
    } else if (mark != null) {
      consumer.remember(mark);
    }
    wanted = wanted(consumer);
    checkedServer = server;
    checkedNanos = System.nanoTime();
  }

  /** Only a message that the stream's present subjects explain is acknowledged and not written. */
  private void judgeStrangers() throws IOException, InterruptedException {
    int count = strangers.size();
    if (count > 0) {
      SubjectFilter filter = consumer.select();
      wanted = wanted(consumer);
      for (int i = 0; i < count; i++) {
        Message message = strangers.remove();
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
    long age = System.nanoTime() - pullNanos;
    int left = expected.get();
    if (left <= 0) {
      // A server that refuses every pull must not be asked in a tight loop.
      return delivering || age > TICK.toNanos();
    }
    if (age < SILENCE.toNanos()) {
      return false;
    }
    if (left == pulled) {
      check();
    }
    return true;
  }

  private void pull() {
    ConsumerConfiguration limits = consumer.configuration();
    // A pull that is smaller than the next message would never get past it.
    long bytes =
        Math.max(Math.min(buffer.share(), 4 << 20), connection.getMaxPayload() + ENVELOPE_BYTES);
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
    connection.publish(
        "$JS.API.CONSUMER.MSG.NEXT." + stream + "." + inbox.subject.consumer(),
        deliveries,
        request);
  }

  private static long within(long wanted, long limit) {
    return limit > 0 ? Math.min(wanted, limit) : wanted;
  }

  /** No message that is held gets older than two thirds of the server's patience unreported. */
  private void reportProgress() {
    long interval =
        requireNonNullElse(consumer.configuration().getAckWait(), SILENCE).toNanos() / 3;
    long now = System.nanoTime();
    if (now - progressNanos < interval) {
      return;
    }
    progressNanos = now;
    for (MessageBatch batch : inbox.lots()) {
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
    long deadline = System.nanoTime() + PULL_EXPIRY.toNanos();
    while (!stored.isEmpty() && System.nanoTime() < deadline) {
      LockSupport.parkNanos(1_000_000);
    }
    closed = true;
    StreamPosition mark = last;
    if (mark != null && connection.getStatus() == Connection.Status.CONNECTED) {
      consumer.remember(mark);
    }
  }
}
