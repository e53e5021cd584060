package io.walhouse.source.nats;

import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.JetStreamOptions;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.DeliverPolicy;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.StreamInfo;
import io.walhouse.contract.Problem;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * JetStream's API: which stream has a subject, and the consumer on it. An {@link IOException} says
 * that the answer is unknown for now.
 */
final class Streams {
  private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
  private static final Set<Integer> NOT_ENABLED = Set.of(10039, 10076);
  private static final int NO_SUCH_CONSUMER = 10014;
  private static final int UNAVAILABLE = 503;

  private final Connection connection;
  private final JetStreamManagement api;
  private final Duration ackWait;
  private boolean absent;

  Streams(Connection connection, Duration ackWait) throws IOException {
    this.connection = connection;
    this.ackWait = ackWait;
    // A server without JetStream may still pass requests on to one that has it.
    Duration timeout = Duration.ofSeconds(isOnThisServer() ? 3 : 1);
    api =
        connection.jetStreamManagement(JetStreamOptions.builder().requestTimeout(timeout).build());
  }

  private boolean isOnThisServer() {
    return connection.getServerInfo().isJetStreamAvailable();
  }

  /** Empty if the subject is to be read from Core NATS. */
  Optional<String> streamFor(Subject subject) throws IOException {
    List<StreamConfiguration> streams =
        subject.mode() == Subject.Mode.CORE ? List.of() : overlapping(subject);
    if (subject.mode() == Subject.Mode.JETSTREAM) {
      if (streams.size() != 1) {
        throw new Problem(
            "Subject %s has the mode jetstream, and this user sees %d streams with its messages."
                .formatted(subject.name(), streams.size()),
            "Create a stream for it, or list one subject for each stream.");
      }
      return Optional.of(streams.get(0).getName());
    }
    for (StreamConfiguration stream : streams) {
      boolean covers = stream.getSubjects().stream().anyMatch(subject::isWithin);
      if (covers && stream.getRetentionPolicy() != RetentionPolicy.WorkQueue) {
        return Optional.of(stream.getName());
      }
      LOG.warn(
          "Stream {} is not used for subject {}, since {}. The mode jetstream would use it.",
          stream.getName(),
          subject.name(),
          covers ? "reading a work queue empties it" : "it has only a part of the messages");
    }
    return Optional.empty();
  }

  private List<StreamConfiguration> overlapping(Subject subject) throws IOException {
    try {
      return absent
          ? List.of()
          : api.getStreams(subject.name()).stream().map(StreamInfo::getConfiguration).toList();
    } catch (JetStreamApiException e) {
      if (!NOT_ENABLED.contains(e.getApiErrorCode())) {
        throw new IOException(e.getMessage(), e);
      }
    } catch (IOException e) {
      if (isForbidden()) {
        LOG.warn("This user may not ask JetStream for its streams, so none is used.");
      } else if (isOnThisServer() || connection.getStatus() != Connection.Status.CONNECTED) {
        throw e;
      }
    }
    absent = true;
    return List.of();
  }

  private boolean isForbidden() {
    return String.valueOf(connection.getLastError()).startsWith("Permissions Violation");
  }

  /** Creates the subject's consumer unless it exists. One that exists is never changed. */
  ConsumerConfiguration consumer(String stream, Subject subject) throws IOException {
    String name = "Consumer %s of stream %s".formatted(subject.consumer(), stream);
    ConsumerConfiguration found;
    try {
      found = findOrCreate(stream, subject);
    } catch (JetStreamApiException e) {
      if (e.getErrorCode() == UNAVAILABLE) {
        throw new IOException(e.getMessage(), e);
      }
      throw new Problem(
          name + " cannot be created: " + e.getMessage() + ".",
          "Mend that on the server, or give the subject the mode core.",
          e);
    } catch (IOException e) {
      if (isForbidden()) {
        throw new Problem(
            name + " cannot be used: " + connection.getLastError() + ".",
            "Grant that, or give the subject the mode core.",
            e);
      }
      throw e;
    }
    if (found.getAckPolicy() != AckPolicy.Explicit
        || found.getDeliverSubject() != null
        || found.isHeadersOnly()
        || !(found.getFilterSubjects() == null
            ? subject.isAscii()
            : subject.name().equals(found.getFilterSubject()))) {
      throw new Problem(
          name + " does not suit subject " + subject.name() + ".",
          "Name a pull consumer with explicit acknowledgements and that filter, or one that does not exist yet.");
    }
    return found;
  }

  /**
   * Whether the subject is all that the stream has. A filter then only slows the server down. Where
   * acknowledgements delete messages it stays, since the stream may gain other subjects.
   */
  private boolean isWhole(String stream, Subject subject) throws IOException {
    return subject.isAscii()
        && overlapping(subject).stream()
            .anyMatch(
                found ->
                    found.getName().equals(stream)
                        && found.getRetentionPolicy() == RetentionPolicy.Limits
                        && found.getSubjects().equals(List.of(subject.name())));
  }

  /**
   * Messages are acknowledged one by one: acknowledging all up to one would also cover those that a
   * broken connection has lost, or that another member of the queue group holds.
   */
  private ConsumerConfiguration findOrCreate(String stream, Subject subject)
      throws IOException, JetStreamApiException {
    try {
      return api.getConsumerInfo(stream, subject.consumer()).getConsumerConfiguration();
    } catch (JetStreamApiException e) {
      if (e.getApiErrorCode() != NO_SUCH_CONSUMER) {
        throw e;
      }
    }
    LOG.info("Creating consumer {} of stream {}", subject.consumer(), stream);
    ConsumerConfiguration wanted =
        ConsumerConfiguration.builder()
            .durable(subject.consumer())
            .filterSubject(isWhole(stream, subject) ? null : subject.name())
            .deliverPolicy(subject.fromStart() ? DeliverPolicy.All : DeliverPolicy.New)
            .ackPolicy(AckPolicy.Explicit)
            .ackWait(ackWait)
            .maxAckPending(1_000_000)
            .build();
    return api.addOrUpdateConsumer(stream, wanted).getConsumerConfiguration();
  }
}
