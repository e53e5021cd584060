package io.walhouse.standalone.status;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.standalone.config.ConnectorSettings;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks ClickHouse about the dead letters every two seconds, on a connection of its own. So it also
 * notices a frozen server, long before an insert times out, and while nothing is written.
 */
final class ClickHouseWatch {
  private static final Logger LOG = LoggerFactory.getLogger(ClickHouseWatch.class);
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private final ConnectorSettings sink;
  private @Nullable ClickHouseClient client;
  private volatile @Nullable Instant unansweredSince;
  private volatile @Nullable StoredDeadLetters deadLetters;

  ClickHouseWatch(ConnectorSettings sink) {
    this.sink = sink;
  }

  /** For one thread. */
  void check() {
    ClickHouseClient server = client == null ? sink.clickHouseClient() : client;
    client = server;
    unansweredSince = requireNonNullElse(unansweredSince, Instant.now());
    try {
      boolean exists = StoredDeadLetters.exist(server);
      unansweredSince = null;
      deadLetters = exists ? StoredDeadLetters.read(server, deadLetters) : StoredDeadLetters.NONE;
    } catch (ServerUnavailableException e) {
      if (e.wasAnswered()) {
        unansweredSince = null;
      }
    } catch (RequestRefusedException e) {
      unansweredSince = null;
      LOG.debug("The dead letters were not counted", e);
    }
  }

  /** Null while ClickHouse answers. */
  StatusReport.@Nullable Trouble silence() {
    Instant since = unansweredSince;
    Duration silence = since == null ? Duration.ZERO : Duration.between(since, Instant.now());
    return silence.compareTo(PATIENCE) < 0
        ? null
        : StatusReport.Trouble.now(
            "ClickHouse has not answered for " + silence.toSeconds() + " s.",
            "Walhouse goes on by itself once it answers. If this lasts, check the server and CH_CONNECTION (clickhouse.url).");
  }

  /** Null until they have been counted. */
  @Nullable StoredDeadLetters deadLetters() {
    return deadLetters;
  }
}
