package io.walhouse.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.debezium.config.Configuration;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.jdbc.JdbcConfiguration;
import io.walhouse.contract.config.LossySettings;
import io.walhouse.contract.config.UnknownSettings;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.contract.envelope.RecordNaming;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.replication.PostgresPrerequisites;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.replication.SourceReports;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.transforms.Mapper;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.config.AbstractConfig;

/** The source's settings, parsed, and handed on to the parts of Debezium that act on them. */
public final class SourceConfig extends AbstractConfig {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(10);

  private final Map<String, String> settings;
  private final PostgresConnectorConfig debezium;

  public SourceConfig(Map<String, String> settings) {
    super(SourceSettings.definition(), settings, false);
    UnknownSettings.refuse(
        settings.getOrDefault("name", ""), DebeziumSettings.unusedByWalhouse(settings));
    this.settings = Map.copyOf(settings);
    debezium =
        new PostgresConnectorConfig(Configuration.from(SourceSettings.withDefaults(settings)));
  }

  PostgresConnectorConfig debezium() {
    return debezium;
  }

  /** The Connect source partition under which the offset is stored. */
  public Map<String, String> partition() {
    return partition(settings);
  }

  /** Sorted, since Connect stores the offset under the JSON of this map. */
  public static Map<String, String> partition(Map<String, String> settings) {
    return new TreeMap<>(
        Map.of(
            "server",
            settings.getOrDefault(SourceSettings.TOPIC_PREFIX, "").strip(),
            "slot",
            settings.getOrDefault(SourceSettings.SLOT, SourceSettings.DEFAULT_SLOT).strip()));
  }

  String name() {
    return settings.getOrDefault("name", "");
  }

  /**
   * See {@link RecordLink#compactedMillis}. Kafka's defaults apply where the connector sets
   * nothing.
   */
  long compactedMillis() {
    return settings.keySet().stream()
        .filter(key -> key.startsWith("topic.creation.") && key.endsWith(".cleanup.policy"))
        .filter(key -> settings.getOrDefault(key, "").contains("compact"))
        .mapToLong(
            key -> {
              String group = key.replaceFirst("cleanup\\.policy$", "");
              long tombstones = millis(group + "delete.retention.ms", Duration.ofDays(1));
              long all = millis(group + "retention.ms", Duration.ofDays(7));
              boolean expires = settings.getOrDefault(key, "").contains("delete") && all >= 0;
              return Math.max(1, expires ? Math.min(all, tombstones) : tombstones);
            })
        .min()
        .orElse(0);
  }

  private long millis(String key, Duration fallback) {
    String value = settings.get(key);
    return value == null ? fallback.toMillis() : Long.parseLong(value.strip());
  }

  /** Whether the connector's own settings have its envelopes written as JSON without schemas. */
  boolean dropsSchemas() {
    return settings
            .getOrDefault("value.converter.schemas.enable", "")
            .strip()
            .equalsIgnoreCase("false")
        && !settings
            .getOrDefault("value.converter.decimal.format", "")
            .strip()
            .equalsIgnoreCase("numeric")
        && !flattens();
  }

  /** A converter that is set only on the worker cannot be seen from here. */
  RecordNaming naming() {
    return Stream.of(
                SourceSettings.FIELD_NAMES,
                SourceSettings.SCHEMA_NAMES,
                "key.converter",
                "value.converter")
            .map(key -> requireNonNullElse(settings.get(key), "").toLowerCase(Locale.ROOT))
            .anyMatch(value -> value.contains("avro"))
        ? RecordNaming.AVRO
        : RecordNaming.EXACT;
  }

  boolean flattens() {
    return LossySettings.flattens(settings);
  }

  public String slot() {
    return getString(SourceSettings.SLOT);
  }

  SessionFactory sessions() {
    return extra -> connection(extra).connection();
  }

  /** Asks Postgres, on a connection of its own. Empty if the slot does not exist. */
  public Optional<SlotReport> readSlot() {
    try (PostgresSession session = sessions().open(READ_TIMEOUT)) {
      return ReplicationSlot.read(session, slot()).map(SourceReports::of);
    } catch (PostgresException e) {
      throw e.toActionable("Walhouse was reading slot " + slot());
    }
  }

  private PostgresConnection connection(Map<String, String> extra) {
    Configuration.Builder driver = debezium.getJdbcConfig().edit();
    // Debezium puts the name into a URL as it is.
    driver.with(
        JdbcConfiguration.DATABASE, URLEncoder.encode(getString(SourceSettings.DATABASE), UTF_8));
    extra.forEach(driver::with);
    return new PostgresConnection(
        JdbcConfiguration.adapt(driver.build()), PostgresPrerequisites.APPLICATION_NAME);
  }

  /** Loads the mapper, if the connector has one. */
  public ReplicationSettings replicationSettings() {
    return new ReplicationSettings(
        sessions(),
        new ConfiguredCaptureRules(this, Mapper.ofConnector(settings)),
        slot(),
        getBoolean(SourceSettings.FAILOVER),
        partition(),
        getString(SourceSettings.SNAPSHOT_MODE).equalsIgnoreCase("initial"),
        getInt(SourceSettings.SNAPSHOT_THREADS),
        getInt(SourceSettings.SNAPSHOT_RATE),
        getInt(SourceSettings.BATCH_SIZE),
        getBoolean(SourceSettings.TOMBSTONES));
  }
}
