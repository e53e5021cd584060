package io.walhouse.source.nats;

import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.ConsumerLimits;
import io.nats.client.api.DeliverPolicy;
import io.nats.client.api.MessageInfo;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StreamInfo;
import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A subject's consumer on the server. An {@link IOException} is a transient error.
 *
 * <p>A server syncs streams and consumers to disk separately. After a crash or a restore a stream
 * can end before its consumer's position, and the messages that take those sequences are never
 * delivered. So the consumer is then created again, from the time of the last message read.
 */
final class DurableConsumer {
  private static final Logger LOG = LoggerFactory.getLogger(DurableConsumer.class);
  private static final int NO_SUCH_CONSUMER = 10014;
  private static final int TOO_MANY_PENDING = 10121;
  private static final Set<Integer> OFFLINE = Set.of(10118, 10119, 10194, 10195);
  private static final int NOT_FOUND = 404;
  private static final int UNAVAILABLE = 503;
  private static final int MAX_PENDING = 1_000_000;
  private static final Duration HOLDER_LIFE = Duration.ofHours(1);

  private final StreamLookup streams;
  private final JetStreamManagement api;
  private final String stream;
  private final SubjectConfig subject;
  private volatile ConsumerInfo info;
  private SubjectFilter filter;
  private boolean readsMessages = true;

  DurableConsumer(StreamLookup streams, String stream, SubjectConfig subject) throws IOException {
    this.streams = streams;
    this.stream = stream;
    this.subject = subject;
    api = streams.api();
    filter = SubjectFilter.of(streams.find(stream, subject).getConfiguration(), subject);
    info = call(this::findOrCreate);
    var unused = check(null);
  }

  ConsumerConfiguration configuration() {
    return info.getConsumerConfiguration();
  }

  SubjectFilter filter() {
    return filter;
  }

  /** Reads again which subjects the stream has. */
  SubjectFilter reloadFilter() throws IOException {
    filter = SubjectFilter.of(streams.find(stream, subject).getConfiguration(), subject);
    return filter;
  }

  /**
   * Creates the consumer if it is gone or past its stream. Returns whether it is another than the
   * one that delivered {@code last}.
   */
  boolean check(@Nullable StreamPosition last) throws IOException {
    reloadFilter();
    // Read before the stream's end, which then cannot be the older of the two.
    ConsumerInfo found = call(() -> findOrRestore(last));
    ConsumerConfiguration config = found.getConsumerConfiguration();
    requireSuitable(config);
    boolean same =
        isKnown(found) && (last == null || found.getDelivered().getConsumerSequence() > 0);
    StreamPosition position =
        same && last != null ? last : StreamPosition.parse(config.getDescription());
    boolean lost = call(() -> hasLostMessages(found, position));
    if (lost) {
      LOG.warn(
          "Stream {} has lost its last messages, and consumer {} would skip new ones.",
          stream,
          subject.consumer());
    }
    info = lost ? call(() -> recreate(found, position)) : found;
    return lost || !same;
  }

  /** Stores the position in the consumer's description, if Walhouse has named the consumer. */
  void storePosition(StreamPosition last) {
    if (!isOurs() || last.equals(StreamPosition.parse(configuration().getDescription()))) {
      return;
    }
    try {
      ConsumerInfo found = api.getConsumerInfo(stream, subject.consumer());
      if (isKnown(found)) {
        info =
            api.addOrUpdateConsumer(
                stream,
                ConsumerConfiguration.builder(found.getConsumerConfiguration())
                    .description(last.text())
                    .build());
      }
    } catch (IOException | JetStreamApiException | IllegalStateException e) {
      LOG.debug("The position of consumer {} was not stored", subject.consumer(), e);
    }
  }

  /** After a restart the server gives the time at which it first stored the consumer. */
  private boolean isKnown(ConsumerInfo found) {
    return Duration.between(info.getCreationTime(), found.getCreationTime()).abs().toSeconds() == 0;
  }

  private void requireSuitable(ConsumerConfiguration config) {
    if (config.getAckPolicy() != AckPolicy.Explicit
        || config.getDeliverSubject() != null
        || config.isHeadersOnly()
        || config.hasMultipleFilterSubjects()
        || !filter.suits(config.getFilterSubject())) {
      throw new ActionableException(
          name() + " does not suit subject " + subject.name() + ".",
          "Name a pull consumer with explicit acknowledgements and %s, or one that does not exist yet."
              .formatted(filter.stored() == null ? "no filter" : "the filter " + filter.stored()));
    }
  }

  private boolean hasLostMessages(ConsumerInfo found, @Nullable StreamPosition position)
      throws IOException, JetStreamApiException {
    StreamInfo now = streams.find(stream, subject);
    boolean startsAhead =
        !isOurs()
            && found.getConsumerConfiguration().getDeliverPolicy() == DeliverPolicy.ByStartSequence
            && found.getDelivered().getConsumerSequence() == 0;
    if (found.getDelivered().getStreamSequence() > now.getStreamState().getLastSequence()) {
      return !startsAhead;
    }
    ZonedDateTime stored = position == null ? null : timeOf(position.sequence());
    return position != null && stored != null && stored.isAfter(position.time());
  }

  /** Null if the stream no longer has that message, or this user may not read it. */
  private @Nullable ZonedDateTime timeOf(long sequence) throws IOException, JetStreamApiException {
    try {
      MessageInfo message = readsMessages ? api.getMessage(stream, sequence) : null;
      return message == null ? null : message.getTime();
    } catch (JetStreamApiException e) {
      if (e.getErrorCode() != NOT_FOUND) {
        throw e;
      }
    } catch (IOException e) {
      if (!streams.isForbidden()) {
        throw e;
      }
      readsMessages = false;
    }
    return null;
  }

  private ConsumerInfo recreate(ConsumerInfo old, @Nullable StreamPosition position)
      throws IOException, JetStreamApiException {
    ZonedDateTime start = restartTime(old, position);
    LOG.info(
        "Consumer {} reads stream {} again from {}",
        subject.consumer(),
        stream,
        Objects.toString(start, "its start"));
    ConsumerConfiguration.Builder fresh =
        ConsumerConfiguration.builder(old.getConsumerConfiguration())
            .description(null)
            .deliverPolicy(DeliverPolicy.All)
            .startSequence(null)
            .startTime(null);
    // A temporary consumer keeps the messages of an interest stream meanwhile. It also turns the
    // time into a sequence, since a consumer that starts at a time cannot be updated later.
    String holder = "walhouse_holder_" + UUID.randomUUID();
    boolean holds = filter.stream().getRetentionPolicy() != RetentionPolicy.WorkQueue;
    if (holds) {
      ConsumerInfo placed =
          create(
              ConsumerConfiguration.builder(fresh.build())
                  .name(null)
                  .durable(holder)
                  .deliverPolicy(start == null ? DeliverPolicy.All : DeliverPolicy.ByStartTime)
                  .startTime(start)
                  .inactiveThreshold(holderLife())
                  .build());
      fresh
          .deliverPolicy(DeliverPolicy.ByStartSequence)
          .startSequence(placed.getDelivered().getStreamSequence() + 1);
    }
    if (find() != null) {
      api.deleteConsumer(stream, subject.consumer());
    }
    ConsumerInfo created = create(fresh.build());
    if (holds) {
      api.deleteConsumer(stream, holder);
    }
    return created;
  }

  private Duration holderLife() {
    ConsumerLimits limits = filter.stream().getConsumerLimits();
    Duration limit = limits == null ? null : limits.getInactiveThreshold();
    return limit == null || limit.isZero() ? HOLDER_LIFE : limit;
  }

  /** No later than the first message that may not be written yet. Null for the stream's start. */
  private @Nullable ZonedDateTime restartTime(ConsumerInfo old, @Nullable StreamPosition position)
      throws IOException, JetStreamApiException {
    ZonedDateTime first =
        old.getConsumerConfiguration().getDeliverPolicy() == DeliverPolicy.New
            ? old.getCreationTime()
            : old.getConsumerConfiguration().getStartTime();
    if (filter.stream().getRetentionPolicy() == RetentionPolicy.WorkQueue) {
      return null;
    }
    if (position == null) {
      return first;
    }
    ZonedDateTime after = position.time().plusNanos(1);
    long floor = old.getAckFloor().getStreamSequence();
    if (floor
        >= Math.min(
            position.sequence(),
            streams.find(stream, subject).getStreamState().getLastSequence())) {
      return after;
    }
    ZonedDateTime open = timeOf(floor + 1);
    return open == null ? first : open.isBefore(after) ? open : after;
  }

  private @Nullable ConsumerInfo find() throws IOException, JetStreamApiException {
    try {
      return api.getConsumerInfo(stream, subject.consumer());
    } catch (JetStreamApiException e) {
      if (e.getApiErrorCode() != NO_SUCH_CONSUMER) {
        throw e;
      }
      return null;
    }
  }

  /** A new consumer for new messages only would miss those since the old one was lost. */
  private ConsumerInfo findOrRestore(@Nullable StreamPosition last)
      throws IOException, JetStreamApiException {
    if (subject.fromStart()) {
      return findOrCreate();
    }
    ConsumerInfo found = find();
    return found != null ? found : recreate(info, last);
  }

  /**
   * Messages are acknowledged one by one: acknowledging all up to one would also cover those that a
   * broken connection has lost, or that another member of the queue group holds.
   */
  private ConsumerInfo findOrCreate() throws IOException, JetStreamApiException {
    ConsumerInfo found = find();
    if (found != null) {
      return found;
    }
    LOG.info("Creating consumer {} of stream {}", subject.consumer(), stream);
    return create(
        ConsumerConfiguration.builder()
            .durable(subject.consumer())
            .filterSubject(filter.filter())
            .deliverPolicy(subject.fromStart() ? DeliverPolicy.All : DeliverPolicy.New)
            .ackPolicy(AckPolicy.Explicit)
            .ackWait(streams.ackWait())
            .maxAckPending(MAX_PENDING)
            .build());
  }

  /**
   * The server, the account and the stream may each limit the unacknowledged messages. A client
   * cannot ask for the server's limit, so this halves the number until it is accepted.
   */
  private ConsumerInfo create(ConsumerConfiguration wanted)
      throws IOException, JetStreamApiException {
    for (long pending = wanted.getMaxAckPending(); ; pending /= 2) {
      try {
        return api.addOrUpdateConsumer(
            stream, ConsumerConfiguration.builder(wanted).maxAckPending(pending).build());
      } catch (JetStreamApiException e) {
        if (e.getApiErrorCode() != TOO_MANY_PENDING || pending <= 1) {
          throw e;
        }
      }
    }
  }

  private interface Request<T> {
    T send() throws IOException, JetStreamApiException;
  }

  private <T> T call(Request<T> request) throws IOException {
    try {
      return request.send();
    } catch (JetStreamApiException e) {
      if (e.getErrorCode() == UNAVAILABLE
          || e.getErrorCode() == NOT_FOUND
          || OFFLINE.contains(e.getApiErrorCode())) {
        throw new IOException(e.getMessage(), e);
      }
      throw new ActionableException(
          name() + " cannot be created: " + e.getMessage() + ".",
          "Fix that on the server, or give the subject the mode core.",
          e);
    } catch (IOException e) {
      if (streams.isForbidden() && readsMessages) {
        throw new ActionableException(
            name() + " cannot be used: " + streams.lastError() + ".",
            "Grant that, or give the subject the mode core.",
            e);
      }
      throw e;
    }
  }

  private boolean isOurs() {
    return subject.consumer().startsWith("walhouse_");
  }

  private String name() {
    return "Consumer %s of stream %s".formatted(subject.consumer(), stream);
  }
}
