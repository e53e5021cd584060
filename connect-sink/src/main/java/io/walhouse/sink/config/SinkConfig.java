package io.walhouse.sink.config;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.RowVersion;
import io.walhouse.contract.config.SettingGroup;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.contract.config.UnknownSettings;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.ValidString;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/** The sink's settings. */
public final class SinkConfig extends AbstractConfig {
  public static final String URL = "clickhouse.url";
  public static final String USER = "clickhouse.user";
  public static final String PASSWORD = "clickhouse.password";
  public static final String SSL_MODE = "clickhouse.ssl.mode";
  public static final String SSL_CA = "clickhouse.ssl.ca.file";
  public static final String CLUSTER = "clickhouse.cluster";
  public static final String COMPRESSION = "clickhouse.compression";
  public static final String TIMEOUT = "clickhouse.timeout.ms";
  public static final String SENDERS = "clickhouse.senders";
  public static final String BATCH_ROWS = "batch.max.rows";
  public static final String BATCH_BYTES = "batch.max.bytes";
  public static final String BATCH_WAIT = "batch.max.wait.ms";
  public static final String BATCH_INTERVAL = "batch.min.interval.ms";
  public static final String REPLICATED_INTERVAL = "batch.replicated.interval.ms";
  public static final String BUFFER_BYTES = "buffer.max.bytes";
  public static final String EPOCH = "offsets.epoch";
  public static final String OFFSET_JUMP = "offsets.max.jump";
  public static final String TIME_UNIT = "schemaless.time.unit";
  public static final String DECIMALS = "schemaless.decimals";

  public static final String SHARED_SOURCES = "shared.sources";

  /** The most offsets that the markers of a Kafka transaction take up. They hold no records. */
  private static final long MARKER_JUMP = 2;

  private static final String UNSET = "unset";

  public SinkConfig(Map<String, String> settings) {
    super(definition(), settings, false);
    UnknownSettings.refuse(name(), unusedSettings(settings));
  }

  /** The settings that would be ignored, each with what to do about it. */
  public static Map<String, String> unusedSettings(Map<String, String> settings) {
    Set<String> known = new HashSet<>(definition().names());
    known.addAll(List.of(SinkTask.TOPICS_CONFIG, SinkTask.TOPICS_REGEX_CONFIG));
    return UnknownSettings.find(settings, known, (key, value) -> false);
  }

  public static ConfigDef definition() {
    ConfigDef definition = new ConfigDef();
    defineConnection(new SettingGroup(definition, "Connection"));
    defineBatching(new SettingGroup(definition, "Batching"));
    defineRecords(new SettingGroup(definition, "Records"));
    return definition;
  }

  private static void defineConnection(SettingGroup group) {
    group.add(
        URL,
        ConfigDef.Type.PASSWORD,
        ConfigDef.NO_DEFAULT_VALUE,
        SinkConfig::checkUrl,
        "The HTTP address, as http[s]://user:password@host:8123/database, or a jdbc:clickhouse: URL. Further addresses, joined by |, take over for replicated tables.");
    group.add(USER, ConfigDef.Type.STRING, null, null, "Replaces the user of the address.");
    group.add(
        PASSWORD, ConfigDef.Type.PASSWORD, null, null, "Replaces the password of the address.");
    group.add(
        SSL_MODE,
        ConfigDef.Type.STRING,
        "verify-full",
        ValidString.in("verify-full", "verify-ca", "require"),
        "What https checks: the certificate and the host name, the certificate alone, or nothing.");
    group.file(SSL_CA, "A PEM file of the authority to trust in place of the JVM's.");
    group.add(
        CLUSTER,
        ConfigDef.Type.STRING,
        "",
        null,
        "The cluster on which tables are created, with replicated engines. A Replicated database and ClickHouse Cloud need none.");
    group.add(
        COMPRESSION,
        ConfigDef.Type.STRING,
        "auto",
        ValidString.in("auto", "lz4", "none"),
        "How inserts are compressed. The default is LZ4, except on the loopback address.");
    group.add(
        TIMEOUT,
        ConfigDef.Type.INT,
        30_000,
        Range.atLeast(100),
        "A request is sent again when it is this old and the server does not list it as running.");
  }

  private static void defineBatching(SettingGroup group) {
    group.add(
        BATCH_ROWS,
        ConfigDef.Type.INT,
        250_000,
        Range.between(1, 1_000_000),
        "The most rows in one insert.");
    group.add(
        BATCH_BYTES,
        ConfigDef.Type.INT,
        32 << 20,
        Range.atLeast(1),
        "The size at which an insert takes no more rows.");
    group.add(
        BATCH_WAIT,
        ConfigDef.Type.INT,
        5000,
        Range.atLeast(0),
        "The longest that rows wait for others under load.");
    group.add(
        BATCH_INTERVAL,
        ConfigDef.Type.INT,
        20,
        Range.atLeast(0),
        "The shortest time between two inserts into one table that are not full.");
    group.add(
        REPLICATED_INTERVAL,
        ConfigDef.Type.INT,
        1000,
        Range.atLeast(0),
        "The same for a replicated table, or one in ClickHouse Cloud, where each insert also writes to Keeper.");
    group.add(
        BUFFER_BYTES,
        ConfigDef.Type.LONG,
        64L << 20,
        Range.atLeast(1),
        "The unconfirmed bytes at which a task stops taking records.");
    group.add(
        SENDERS,
        ConfigDef.Type.INT,
        4,
        Range.between(1, 64),
        "How many tables a task writes at a time.");
  }

  private static void defineRecords(SettingGroup group) {
    TableErrors.define(group);
    group.add(
        SHARED_SOURCES,
        ConfigDef.Type.LIST,
        "",
        null,
        "The topic.prefix of each source whose tables may share a destination with equal tables of the others. The standalone's default is all its sources.");
    group.add(
        EPOCH,
        ConfigDef.Type.INT,
        0,
        Range.between(0, RowVersion.MAX_EPOCH),
        "Records of other sources are ordered by this number and their offset. Raise it when a topic is recreated or gains partitions.");
    group.add(
        OFFSET_JUMP,
        ConfigDef.Type.LONG,
        MARKER_JUMP,
        Range.atLeast(0),
        "Above 2, so many records of a table may be missing in a row. Raise it for topics that a transform filters, or that are compacted without the source's topic.creation settings saying so. Up to 2, no record may be missing.");
    group.add(
        TIME_UNIT,
        ConfigDef.Type.STRING,
        UNSET,
        ValidString.in(UNSET, "seconds", "millis", "micros", "nanos"),
        "The unit of a bare number that goes into a DateTime column. Once it is set, a bare number for a Date column counts days.");
    group.add(
        DECIMALS,
        ConfigDef.Type.STRING,
        UNSET,
        ValidString.in(UNSET, "text", "base64"),
        "How a JSON string spells a number for a Decimal column. With base64, the scale is the column's.");
  }

  private static void checkUrl(String key, @Nullable Object url) {
    try {
      ServerAddress.parseAll(url == null ? "" : ((Password) url).value());
    } catch (IllegalArgumentException e) {
      throw new ConfigException(key, url, e.getMessage());
    }
  }

  /** The first address is the usual one. */
  public List<ServerAddress> addresses() {
    Password password = getPassword(PASSWORD);
    return ServerAddress.parseAll(getPassword(URL).value()).stream()
        .map(address -> address.as(getString(USER), password == null ? null : password.value()))
        .toList();
  }

  public String sslMode() {
    return getString(SSL_MODE);
  }

  public Optional<String> caFile() {
    return Optional.ofNullable(getString(SSL_CA)).filter(file -> !file.isEmpty());
  }

  /** Empty without a cluster. */
  public String cluster() {
    return requireNonNullElse(getString(CLUSTER), "");
  }

  public boolean compresses(ServerAddress address) {
    String compression = getString(COMPRESSION);
    return compression.equals("auto") ? !address.isLoopback() : compression.equals("lz4");
  }

  public int timeoutMillis() {
    return getInt(TIMEOUT);
  }

  public int senders() {
    return getInt(SENDERS);
  }

  public int batchRows() {
    return getInt(BATCH_ROWS);
  }

  public int batchBytes() {
    return getInt(BATCH_BYTES);
  }

  public int batchWaitMillis() {
    return getInt(BATCH_WAIT);
  }

  public int batchIntervalMillis() {
    return getInt(BATCH_INTERVAL);
  }

  public int replicatedIntervalMillis() {
    return getInt(REPLICATED_INTERVAL);
  }

  public long bufferBytes() {
    return getLong(BUFFER_BYTES);
  }

  public Set<String> sharedSources() {
    return Set.copyOf(getList(SHARED_SOURCES));
  }

  public TableErrors tableErrors() {
    return TableErrors.of(getString(TableErrors.KEY));
  }

  public int epoch() {
    return getInt(EPOCH);
  }

  public long maxMissingRecords() {
    return maxOffsetJump() > MARKER_JUMP ? maxOffsetJump() : 0;
  }

  /** For records without links. */
  public long maxOffsetJump() {
    return getLong(OFFSET_JUMP);
  }

  public @Nullable ChronoUnit timeUnit() {
    String unit = getString(TIME_UNIT);
    return unit.equals(UNSET) ? null : ChronoUnit.valueOf(unit.toUpperCase(Locale.ROOT));
  }

  public DecimalSpelling decimals() {
    return DecimalSpelling.valueOf(getString(DECIMALS).toUpperCase(Locale.ROOT));
  }

  /** The connector's name. */
  public String name() {
    return String.valueOf(originals().getOrDefault("name", "clickhouse"));
  }

  public boolean toleratesBadRecords() {
    return "all".equalsIgnoreCase(String.valueOf(originals().get("errors.tolerance")));
  }
}
