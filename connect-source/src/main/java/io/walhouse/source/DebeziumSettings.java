package io.walhouse.source;

import static java.util.Map.entry;

import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.walhouse.contract.config.UnknownSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.PGProperty;

/** Debezium's settings: what they mean to Walhouse's source, and to Debezium's own connector. */
public final class DebeziumSettings {
  /** What Walhouse's source always does, in Debezium's words. The first value is the usual one. */
  private static final Map<String, List<String>> FIXED =
      Map.ofEntries(
          fixed("plugin.name", "pgoutput"),
          fixed("decimal.handling.mode", "precise"),
          fixed("binary.handling.mode", "bytes"),
          fixed("interval.handling.mode", "string"),
          fixed("time.precision.mode", "adaptive_time_microseconds", "adaptive", "microseconds"),
          fixed("include.unknown.datatypes", "true"),
          fixed("skipped.operations", "none"),
          fixed("truncate.handling.mode", "include"),
          fixed("skip.messages.without.change", "false"),
          fixed("event.converting.failure.handling.mode", "fail"),
          fixed("event.processing.failure.handling.mode", "fail"),
          fixed("publish.via.partition.root", "true"),
          fixed("slot.drop.on.stop", "false"),
          fixed("lsn.flush.mode", "connector"),
          fixed("flush.lsn.source", "true"),
          fixed("errors.max.retries", "-1"),
          fixed("provide.transaction.metadata", "false"),
          fixed("include.schema.changes", "false"),
          fixed("include.schema.comments", "false"),
          fixed("sanitize.field.names", "false"),
          fixed("schema.refresh.mode", "columns_diff"),
          fixed("snapshot.locking.mode", "none"),
          fixed("snapshot.query.mode", "select_all"),
          fixed("snapshot.delay.ms", "0"),
          fixed("streaming.delay.ms", "0"),
          fixed("table.ignore.builtin", "true"),
          fixed("extended.headers.enabled", "false"),
          fixed("openlineage.integration.enabled", "false"),
          // A worker would drop the rows that Kafka refuses.
          fixed("errors.tolerance", "none"));

  /** Debezium's topic naming reads these, in both connectors. */
  private static final Set<String> TOPIC_SETTINGS =
      Set.of("topic.delimiter", "topic.cache.size", "topic.heartbeat.name");

  private static final Set<String> SIGNAL_SETTINGS =
      Set.of(
          "signal.kafka.topic",
          "signal.kafka.bootstrap.servers",
          "signal.kafka.poll.timeout.ms",
          "signal.kafka.groupId",
          "signal.file");

  private static final Pattern MASKS =
      Pattern.compile(
          "column\\.((mask\\.with|truncate\\.to)\\.\\d+\\.chars|mask\\.hash\\.(v2\\.)?[^.]+\\.with\\.salt\\..+)");

  /** Walhouse's source sets these properties of the driver itself. */
  private static final Pattern OWN_PROPERTIES =
      Pattern.compile(
          "[a-z]+\\.(replication|socketTimeout|socketFactory|ApplicationName|PG[A-Z]+)");

  private static final Pattern ONLY_DEBEZIUM =
      Pattern.compile(
          "(post\\.processors|snapshot\\.select\\.statement\\.overrides|internal|notification|signal"
              + "|openlineage|memory\\.management)\\..+|topic\\.(transaction|heartbeat\\.prefix|regex\\..+|key\\..+)"
              + "|offset\\.mismatch\\.strategy|money\\.fraction\\.digits|include\\.schema\\.changes"
              + "|poll\\.dispatch\\.interval\\.ms|database\\.connection\\.(factory\\.class|timeout\\.ms)");

  /** These replace the defaults with which Debezium's own connector loses data, or holds WAL. */
  private static final Map<String, String> SAFE_DEFAULTS =
      Map.of(
          "event.converting.failure.handling.mode", "fail",
          "skipped.operations", "none",
          "include.unknown.datatypes", "true",
          "interval.handling.mode", "string",
          "publish.via.partition.root", "true",
          "heartbeat.interval.ms", "10000",
          "heartbeat.action.query", "SELECT pg_logical_emit_message(true, 'heartbeat', '')");

  private static final Map<String, String> RESELECT =
      Map.of(
          "post.processors", "reselect",
          "post.processors.reselect.type",
              "io.debezium.processors.reselect.ReselectColumnsPostProcessor",
          "post.processors.reselect.reselect.unavailable.values", "true",
          "post.processors.reselect.reselect.null.values", "false");

  private DebeziumSettings() {}

  private static Map.Entry<String, List<String>> fixed(String key, String... values) {
    return entry(key, List.of(values));
  }

  /** The settings that Walhouse's source would ignore, each with what to do about it. */
  public static Map<String, String> unusedByWalhouse(Map<String, String> settings) {
    Set<String> known = new HashSet<>(SourceSettings.definition().names());
    known.addAll(TOPIC_SETTINGS);
    known.addAll(SIGNAL_SETTINGS);
    Stream.of(PGProperty.values())
        .flatMap(
            property ->
                Stream.of("database.", "driver.").map(prefix -> prefix + property.getName()))
        .filter(OWN_PROPERTIES.asMatchPredicate().negate())
        .forEach(known::add);
    Map<String, String> found =
        UnknownSettings.find(
            settings,
            known,
            (key, value) ->
                FIXED.containsKey(key)
                    || MASKS.matcher(key).matches()
                    || key.startsWith("signal.consumer."));
    Set<String> debezium = PostgresConnectorConfig.ALL_FIELDS.allFieldNames();
    String channels = String.valueOf(settings.get("signal.enabled.channels"));
    settings.forEach(
        (key, value) -> {
          if (value == null || value.isBlank()) {
            return;
          }
          List<String> fixed = FIXED.get(key);
          String channel = key.equals("signal.file") ? "file" : "kafka";
          if (fixed != null) {
            if (!fixed.contains(value.strip().toLowerCase(Locale.ROOT))) {
              found.put(key, "Remove it, or set it to " + fixed.get(0) + ".");
            }
          } else if (debezium.contains(key)
              && !known.contains(key)
              && !MASKS.matcher(key).matches()) {
            found.put(key, "Remove it, or use Debezium's own connector as the source.");
          } else if (SIGNAL_SETTINGS.contains(key) && !channels.contains(channel)) {
            found.put(key, "Add " + channel + " to signal.enabled.channels, or remove it.");
          }
        });
    return found;
  }

  /** The settings that Debezium's own connector would ignore, each with what to do about it. */
  public static Map<String, String> unusedByDebezium(Map<String, String> settings) {
    Set<String> known = new HashSet<>(PostgresConnectorConfig.ALL_FIELDS.allFieldNames());
    known.addAll(TOPIC_SETTINGS);
    Stream.of(PGProperty.values())
        .forEach(
            property ->
                known.addAll(
                    List.of("database." + property.getName(), "driver." + property.getName())));
    List<String> plugins =
        List.of(
            (settings.getOrDefault("converters", "")
                    + ","
                    + settings.getOrDefault("post.processors", ""))
                .strip()
                .split("\\s*,\\s*", -1));
    return UnknownSettings.find(
        settings,
        known,
        (key, value) ->
            MASKS.matcher(key).matches()
                || ONLY_DEBEZIUM.matcher(key).matches()
                || plugins.stream().anyMatch(name -> key.startsWith(name + ".")));
  }

  /** Adds safer defaults for Debezium's own connector. The user's own settings win. */
  public static Map<String, String> withSafeDefaults(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(SAFE_DEFAULTS);
    if (!settings.containsKey("post.processors")) {
      all.putAll(RESELECT);
    }
    all.putAll(settings);
    return all;
  }

  /** What Debezium's own connector still loses with these settings. */
  public static List<String> losses(Map<String, String> settings) {
    List<String> losses = new ArrayList<>();
    losses.add(
        "Debezium's own connector misses changes after a lost slot, a restore or DDL that rewrites rows, and can lose a row whose key changes during a crash."
            + " It stops at NaN in a numeric, moves a timetz to UTC, and reads an unchanged large value from the row as it is now."
            + " Walhouse's PostgresSourceConnector does none of that.");
    Map.of(
            "skipped.operations", "TRUNCATE, or other changes, never reach ClickHouse",
            "event.converting.failure.handling.mode", "a value such as NaN becomes NULL",
            "include.unknown.datatypes", "columns of other types are left out",
            "interval.handling.mode", "the months of an interval may be averaged")
        .entrySet()
        .stream()
        .filter(
            loss ->
                !settings
                    .getOrDefault(loss.getKey(), "")
                    .strip()
                    .equalsIgnoreCase(SAFE_DEFAULTS.get(loss.getKey())))
        .map(
            loss ->
                "Unless %s is %s, %s."
                    .formatted(loss.getKey(), SAFE_DEFAULTS.get(loss.getKey()), loss.getValue()))
        .sorted()
        .forEach(losses::add);
    if (settings
        .getOrDefault("publication.autocreate.mode", "all_tables")
        .strip()
        .equalsIgnoreCase("all_tables")) {
      losses.add(
          "Debezium publishes all tables, and Postgres then refuses updates of those without a key. Set publication.autocreate.mode to filtered, with a table.include.list.");
    }
    return losses;
  }
}
