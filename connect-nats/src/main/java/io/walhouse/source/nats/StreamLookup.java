package io.walhouse.source.nats;

import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.JetStreamOptions;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.StreamInfo;
import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the JetStream stream that holds a subject. An {@link IOException} is a transient error. */
final class StreamLookup {
  private static final Logger LOG = LoggerFactory.getLogger(StreamLookup.class);
  private static final Set<Integer> NOT_ENABLED = Set.of(10039, 10076);

  private final Connection connection;
  private final JetStreamManagement api;
  private final Duration ackWait;
  private boolean absent;

  StreamLookup(Connection connection, Duration ackWait) throws IOException {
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
  Optional<String> streamFor(SubjectConfig subject) throws IOException {
    List<StreamConfiguration> streams =
        subject.mode() == SubjectConfig.Mode.CORE ? List.of() : overlapping(subject);
    if (subject.mode() == SubjectConfig.Mode.JETSTREAM) {
      if (streams.size() != 1) {
        throw new ActionableException(
            "Subject %s has the mode jetstream, and this user sees %d streams with its messages."
                .formatted(subject.name(), streams.size()),
            "Create a stream for it, or list one subject for each stream.");
      }
      return Optional.of(streams.get(0).getName());
    }
    for (StreamConfiguration stream : streams) {
      boolean covers =
          stream.getSubjects().stream()
              .anyMatch(own -> SubjectWildcards.isWithin(subject.name(), own));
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

  private List<StreamConfiguration> overlapping(SubjectConfig subject) throws IOException {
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

  boolean isForbidden() {
    return PermissionViolation.is(lastError());
  }

  String lastError() {
    return String.valueOf(connection.getLastError());
  }

  JetStreamManagement api() {
    return api;
  }

  Duration ackWait() {
    return ackWait;
  }

  /** A stream that {@link #streamFor} has chosen, as it is now. */
  StreamInfo find(String stream, SubjectConfig subject) throws IOException {
    try {
      return api.getStreams(subject.name()).stream()
          .filter(found -> found.getConfiguration().getName().equals(stream))
          .findFirst()
          .orElseThrow(
              () ->
                  new IOException(
                      "Stream " + stream + " is gone, or no longer has subject " + subject.name()));
    } catch (JetStreamApiException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
