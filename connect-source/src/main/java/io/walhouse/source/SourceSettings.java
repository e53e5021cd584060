package io.walhouse.source;

import static org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString.in;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Range.between;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.CLASS;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.debezium.config.Configuration;
import io.debezium.config.Field;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.walhouse.contract.config.SettingGroup;
import io.walhouse.contract.config.TableErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.LambdaValidator;
import org.apache.kafka.common.config.ConfigDef.NonEmptyString;
import org.apache.kafka.common.config.ConfigException;

/** The settings of Debezium's connector that this one supports, under Debezium's names. */
final class SourceSettings {
  static final String HOST = "database.hostname";
  static final String DATABASE = "database.dbname";
  static final String SECRET = "database.password";
  static final String SSL_MODE = "database.sslmode";
  static final String TOPIC_PREFIX = "topic.prefix";
  static final String SLOT = "slot.name";
  static final String DEFAULT_SLOT = "walhouse";
  static final String FAILOVER = "slot.failover";
  static final String PUBLICATION = "publication.name";
  static final String PUBLICATION_MODE = "publication.autocreate.mode";
  static final String TABLES = "table.include.list";
  static final String COLUMNS = "column.include.list";
  static final String SNAPSHOT_MODE = "snapshot.mode";
  static final String SNAPSHOT_THREADS = "snapshot.max.threads";
  static final String SNAPSHOT_RATE = "snapshot.max.rows.per.second";
  static final String BATCH_SIZE = "max.batch.size";
  static final String MAX_OFFSET_BYTES = "max.offset.bytes";
  static final String FIELD_NAMES = "field.name.adjustment.mode";
  static final String SCHEMA_NAMES = "schema.name.adjustment.mode";
  static final String TOMBSTONES = "tombstones.on.delete";
  static final String HEARTBEAT_INTERVAL = "heartbeat.interval.ms";
  static final String HEARTBEAT_QUERY = "heartbeat.action.query";

  private static final String TOUCH_HEARTBEAT =
      "DO $$ BEGIN UPDATE _heartbeat SET heartbeat = (heartbeat + 1) % 1000000000, updated_at = now();"
          + " EXCEPTION WHEN OTHERS THEN PERFORM pg_logical_emit_message(true, 'walhouse', ''); END $$";

  private SourceSettings() {}

  static ConfigDef definition() {
    ConfigDef definition = new ConfigDef();
    defineConnection(new SettingGroup(definition, "Connection"));
    defineStream(new SettingGroup(definition, "Stream"));
    defineTables(new SettingGroup(definition, "Tables"));
    defineBackfill(new SettingGroup(definition, "Backfill"));
    defineRecords(new SettingGroup(definition, "Records"));
    return definition;
  }

  /** Reports a list that is no regular expression, or that is set together with its opposite. */
  static void checkFilters(Map<String, String> settings, BiConsumer<String, String> error) {
    Configuration debezium = Configuration.from(settings);
    for (Field list :
        List.of(
            PostgresConnectorConfig.SCHEMA_INCLUDE_LIST,
            PostgresConnectorConfig.SCHEMA_EXCLUDE_LIST,
            PostgresConnectorConfig.TABLE_INCLUDE_LIST,
            PostgresConnectorConfig.TABLE_EXCLUDE_LIST,
            PostgresConnectorConfig.COLUMN_INCLUDE_LIST,
            PostgresConnectorConfig.COLUMN_EXCLUDE_LIST)) {
      list.validate(debezium, (field, value, problem) -> error.accept(field.name(), problem));
    }
  }

  /** Some defaults differ from Debezium's, so it is told all of them. */
  static Map<String, String> withDefaults(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(Map.of("plugin.name", "pgoutput"));
    definition().configKeys().values().stream()
        .filter(key -> key.hasDefault() && key.defaultValue != null)
        .forEach(key -> all.put(key.name, key.defaultValue.toString()));
    all.putAll(settings);
    all.computeIfPresent(
        SNAPSHOT_MODE, (key, mode) -> mode.equalsIgnoreCase("never") ? "no_data" : mode);
    all.computeIfPresent(SSL_MODE, (key, mode) -> mode.toLowerCase(Locale.ROOT));
    return all;
  }

  private static void defineConnection(SettingGroup group) {
    group.add(
        HOST,
        STRING,
        NO_DEFAULT_VALUE,
        matching("[\\w.:\\[\\]-]+", "a host name or address"),
        "The Postgres server.");
    group.add("database.port", INT, 5432, between(1, 65535), "Its port.");
    group.add(
        DATABASE, STRING, NO_DEFAULT_VALUE, new NonEmptyString(), "The database to replicate.");
    group.add(
        "database.user",
        STRING,
        NO_DEFAULT_VALUE,
        new NonEmptyString(),
        "A user with the REPLICATION attribute and SELECT on the tables.");
    group.add(SECRET, PASSWORD, null, null, "The user's password.");
    group.add(
        SSL_MODE,
        STRING,
        "prefer",
        in("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
        "Whether to use TLS, and to verify the certificate and its host name.");
    group.add("database.sslrootcert", STRING, null, null, "A file with the certificates to trust.");
    group.add("database.sslcert", STRING, null, null, "A file with the client's certificate.");
    group.add("database.sslkey", STRING, null, null, "A file with the client's key.");
    group.add("database.sslpassword", PASSWORD, null, null, "The password of that key.");
    group.add("database.tcpKeepAlive", BOOLEAN, true, null, "Whether to probe idle connections.");
  }

  private static void defineStream(SettingGroup group) {
    group.add(
        SLOT,
        STRING,
        DEFAULT_SLOT,
        matching("[a-z0-9_]{1,63}", "up to 63 lower-case letters, digits and underscores"),
        "The replication slot. It is created at the first start.");
    group.add(
        FAILOVER,
        BOOLEAN,
        true,
        null,
        "Whether a new slot is synchronized to standbys, on Postgres 17 and later.");
    group.add(
        PUBLICATION,
        STRING,
        "walhouse",
        new NonEmptyString(),
        "The publication. It is created if it is missing.");
    group.add(
        PUBLICATION_MODE,
        STRING,
        "filtered",
        in("filtered", "all_tables", "disabled"),
        "With disabled, the publication is never created or altered. Otherwise the selected tables that have a replica identity are added to it.");
    group.add(
        HEARTBEAT_INTERVAL,
        INT,
        10_000,
        atLeast(0),
        "How often the heartbeat query runs; 0 for never.");
    group.add(
        HEARTBEAT_QUERY,
        STRING,
        TOUCH_HEARTBEAT,
        null,
        "Keeps an idle slot moving. By default it updates the table _heartbeat if there is one, and otherwise writes an empty WAL message.");
  }

  private static void defineTables(SettingGroup group) {
    group.add(
        "schema.include.list",
        STRING,
        null,
        null,
        "Regular expressions for the schemas to replicate.");
    group.add(
        "schema.exclude.list", STRING, null, null, "Regular expressions for schemas to leave out.");
    group.add(
        TABLES, STRING, null, null, "Regular expressions for the schema.table names to replicate.");
    group.add(
        "table.exclude.list",
        STRING,
        null,
        null,
        "Regular expressions for schema.table names to leave out.");
    group.add(
        COLUMNS,
        STRING,
        null,
        null,
        "Regular expressions for the schema.table.column names to replicate.");
    group.add(
        "column.exclude.list",
        STRING,
        null,
        null,
        "Regular expressions for columns to leave out. Debezium's column.mask.* and column.truncate.* settings apply too.");
    TableErrors.define(group);
  }

  private static void defineBackfill(SettingGroup group) {
    group.add(
        SNAPSHOT_MODE,
        STRING,
        "initial",
        in("initial", "no_data", "never"),
        "With initial, the existing rows of a new table are backfilled. With no_data, it starts from the current WAL position.");
    group.add(SNAPSHOT_THREADS, INT, 2, between(1, 64), "How many chunks are read at once.");
    group.add(
        SNAPSHOT_RATE,
        INT,
        0,
        atLeast(0),
        "The most rows that all backfills of tables with a key read in a second; 0 for no limit.");
    group.add(
        "signal.enabled.channels",
        STRING,
        null,
        null,
        "Debezium's signal channels that start, pause and resume backfills: kafka, file or jmx, each with its signal.* settings.");
    group.add("signal.poll.interval.ms", INT, 1000, atLeast(1), "How often they are read.");
  }

  private static void defineRecords(SettingGroup group) {
    group.add(
        TOPIC_PREFIX,
        STRING,
        NO_DEFAULT_VALUE,
        matching("[\\w.-]+", "letters, digits, dots, hyphens and underscores"),
        "Starts the topics' names: prefix.schema.table.");
    group.add("topic.naming.strategy", CLASS, null, null, "A Debezium topic naming strategy.");
    group.add(
        "topic.heartbeat.prefix",
        STRING,
        "__debezium-heartbeat",
        null,
        "Starts the name of the topic whose records only move the offset.");
    group.add(
        TOMBSTONES,
        BOOLEAN,
        true,
        null,
        "Whether a tombstone follows each delete, for compacted topics.");
    group.add(BATCH_SIZE, INT, 2048, between(1, 100_000), "The records in one poll.");
    for (String key : List.of(FIELD_NAMES, SCHEMA_NAMES)) {
      group.add(
          key,
          STRING,
          "none",
          in("none", "avro"),
          "With avro in either setting, schemas and fields get names that Avro allows. That is implied if the connector's own settings name an Avro converter.");
    }
    group.add(
        MAX_OFFSET_BYTES,
        INT,
        900_000,
        atLeast(1),
        "In a worker, the source stops if its offset grows beyond this. Keep it a tenth below the largest message that the offset topic takes.");
  }

  private static ConfigDef.Validator matching(String pattern, String description) {
    return LambdaValidator.with(
        (name, value) -> {
          if (value instanceof String text && !text.matches(pattern)) {
            throw new ConfigException(name, value, "Use " + description + ".");
          }
        },
        () -> description);
  }
}
