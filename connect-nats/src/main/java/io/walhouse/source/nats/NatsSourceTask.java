package io.walhouse.source.nats;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.DrainableSource;
import io.walhouse.contract.runtime.Initializer;
import io.walhouse.contract.runtime.ReleaseVersion;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands the {@link MessageBuffer} to the host, and settles each batch once all its records are
 * stored. A worker confirms every record, in any order; the standalone confirms all up to one.
 */
public final class NatsSourceTask extends SourceTask implements DrainableSource {
  private static final Logger LOG = LoggerFactory.getLogger(NatsSourceTask.class);
  private static final int POLL_MESSAGES = 2048;
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);
  private static final Duration POLL_PAUSE = Duration.ofMillis(5);
  private static final int LARGE_POLL_BYTES = 512 << 10;
  private static final int ATTEMPTS_PER_WARNING = 60;

  /** Unconfirmed batches in the order of their records; in the standalone only. */
  private final Queue<MessageBatch> polled = new ArrayDeque<>();

  private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
  private NatsConfig config;
  private MessageBuffer buffer;
  private NatsRecords records;
  private NatsConnectionFactory connectionFactory;
  private @Nullable DropLogger drops;
  private volatile @Nullable Subscriptions subscriptions;
  private boolean standalone;

  /** The announcements have been polled, and not confirmed. */
  private boolean announcing;

  private int failedAttempts;
  private long nextPollNanos = System.nanoTime();
  private long nextAttemptNanos = System.nanoTime();

  @Override
  public void expectDrain() {
    standalone = true;
  }

  @Initializer
  @Override
  public void start(Map<String, String> settings) {
    config = new NatsConfig(settings);
    // What a worker's task holds back is lost when it stops, and Kafka is the better buffer.
    List<SubjectConfig> subjects =
        config.subjects().stream().map(one -> standalone ? one : one.unbuffered()).toList();
    records = new NatsRecords(config, subjects);
    buffer = new MessageBuffer(subjects, config.getLong(NatsConfig.BUFFER_BYTES));
    connectionFactory = new NatsConnectionFactory(config, this::fail);
    drops = new DropLogger(buffer);
  }

  private void fail(RuntimeException cause) {
    failure.compareAndSet(null, cause);
  }

  @Override
  public List<SourceRecord> poll() throws InterruptedException {
    Subscriptions live = subscriptions;
    if (live == null) {
      announcing = connect();
      return announcing ? records.announcements() : List.of();
    }
    failure.compareAndSet(null, live.connectionLoss());
    RuntimeException cause = failure.get();
    // What has arrived is stored before a failure ends the task.
    if (cause != null && drain()) {
      throw cause;
    }
    // Each poll costs its host more than many messages do.
    NANOSECONDS.sleep(nextPollNanos - System.nanoTime());
    List<SourceRecord> batch = new ArrayList<>();
    int bytes = 0;
    for (MessageBatch messageBatch : buffer.take(POLL_MESSAGES, POLL_TIMEOUT)) {
      bytes += messageBatch.usedBytes();
      int before = batch.size();
      records.add(messageBatch, batch);
      if (batch.size() == before) {
        settle(messageBatch);
      } else if (standalone) {
        polled.add(messageBatch);
      } else {
        messageBatch.unconfirmed.set(batch.size() - before);
      }
    }
    nextPollNanos =
        System.nanoTime()
            + (batch.size() < POLL_MESSAGES && bytes < LARGE_POLL_BYTES ? POLL_PAUSE.toNanos() : 0);
    return batch;
  }

  private boolean connect() throws InterruptedException {
    if (System.nanoTime() - nextAttemptNanos < 0) {
      Thread.sleep(POLL_TIMEOUT.toMillis());
      return false;
    }
    try {
      subscriptions = Subscriptions.open(connectionFactory, config, buffer, this::fail);
      return true;
    } catch (IOException e) {
      if (failedAttempts == config.getInt(NatsConfig.MAX_RECONNECTS)) {
        throw new ActionableException(
            e.getMessage() + ".", "Check the address, and that the server runs.", e);
      }
      if (failedAttempts++ % ATTEMPTS_PER_WARNING == 0) {
        LOG.warn("{}. Retrying.", e.getMessage());
      }
      nextAttemptNanos = System.nanoTime() + config.millis(NatsConfig.RECONNECT_WAIT).toNanos();
      return false;
    }
  }

  @Override
  public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {
    MessageBatch messageBatch = ((NatsRecords.BatchRecord) record).batch;
    if (messageBatch != null && messageBatch.unconfirmed.decrementAndGet() == 0) {
      settle(messageBatch);
    }
  }

  @Override
  public Iterator<List<SourceRecord>> unconfirmed() {
    return Stream.concat(
            Stream.of(announcing ? records.announcements() : List.<SourceRecord>of()),
            List.copyOf(polled).stream().map(this::recordsOf))
        .iterator();
  }

  private List<SourceRecord> recordsOf(MessageBatch messages) {
    List<SourceRecord> made = new ArrayList<>();
    records.add(messages, made);
    return made;
  }

  @Override
  public void confirmThrough(SourceRecord last) {
    announcing = false;
    MessageBatch end = ((NatsRecords.BatchRecord) last).batch;
    for (MessageBatch messageBatch = null; messageBatch != end; ) {
      messageBatch = polled.remove();
      settle(messageBatch);
    }
  }

  private void settle(MessageBatch messageBatch) {
    buffer.confirm(messageBatch);
    requireNonNull(subscriptions).settle(messageBatch);
  }

  /** Acknowledgements that cannot be sent are not waited for: they cost only a redelivery. */
  @Override
  public boolean drain() {
    Subscriptions live = subscriptions;
    buffer.flush();
    return live == null
        || (live.drain()
            && (live.isConnected()
                ? buffer.isEmpty()
                : status().stream().allMatch(subject -> subject.held() == 0)));
  }

  public boolean isConnected() {
    Subscriptions live = subscriptions;
    return live != null && live.isConnected();
  }

  /** One for each subject, in the order of the settings. Any thread may ask after the start. */
  public List<SubjectStatus> status() {
    return buffer.status();
  }

  @Override
  public void stop() {
    Subscriptions live = subscriptions;
    if (live != null) {
      live.close();
      reportUnconfirmed(live);
    }
    if (drops != null) {
      drops.close();
    }
  }

  private void reportUnconfirmed(Subscriptions closed) {
    List<SubjectStatus> subjects = status();
    for (int i = 0; i < subjects.size(); i++) {
      SubjectStatus subject = subjects.get(i);
      if (subject.held() > 0 && !closed.canRedeliver(buffer.inboxes().get(i))) {
        LOG.error(
            "Stopped with {} messages of subject {} unconfirmed. Core NATS cannot deliver them again.",
            subject.held(),
            subject.subject());
      }
    }
  }

  @Override
  public String version() {
    return ReleaseVersion.version();
  }
}
