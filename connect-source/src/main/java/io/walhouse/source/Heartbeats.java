package io.walhouse.source;

import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.heartbeat.HeartbeatImpl;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.state.SourceOffset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Makes Debezium's heartbeat records, which carry an offset when there is no change to send, and
 * runs {@code heartbeat.action.query}, which writes WAL so that an idle slot can advance.
 */
final class Heartbeats implements AutoCloseable {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

  private final SourceConfig config;
  private final Map<String, String> partition;
  private final HeartbeatImpl records;
  private volatile @Nullable PostgresSession session;

  Heartbeats(SourceConfig config) {
    this.config = config;
    partition = config.partition();
    PostgresConnectorConfig debezium = config.debezium();
    records =
        new HeartbeatImpl(
            Duration.ZERO,
            ConfiguredCaptureRules.topics(debezium).heartbeatTopic(),
            debezium.getLogicalName(),
            debezium.schemaNameAdjuster());
  }

  SourceRecord record(SourceOffset offset) {
    List<SourceRecord> made = new ArrayList<>();
    try {
      records.forcedBeat(partition, offset, made::add);
    } catch (InterruptedException e) {
      throw new AssertionError("Adding to a list does not block", e);
    }
    return made.get(0);
  }

  void runActionQuery() {
    String query = config.getString(SourceSettings.HEARTBEAT_QUERY);
    if (!query.isBlank()) {
      try (PostgresSession open = config.sessions().open(READ_TIMEOUT)) {
        session = open;
        open.execute(query);
      }
    }
  }

  @Override
  public void close() {
    PostgresSession open = session;
    if (open != null) {
      open.abort();
    }
  }
}
