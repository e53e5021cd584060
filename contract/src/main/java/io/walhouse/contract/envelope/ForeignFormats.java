package io.walhouse.contract.envelope;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.Op;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.ForeignEvent.Format;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/** Tells the formats of foreign records apart. */
final class ForeignFormats {
  /** The markers that Debezium's flattening transform adds. */
  static final String OP = "__op";

  static final String DELETED = "__deleted";

  private static final Pattern TABLE_TOPIC = Pattern.compile("(.+)\\.([^.]+)\\.([^.]+)");

  private ForeignFormats() {}

  /** Null for a record that says nothing about a table. */
  static @Nullable ForeignEvent event(
      ConnectRecord<?> record, NamedValues value, @Nullable NamedValues key) {
    if (isBookkeeping(value, key)) {
      return null;
    }
    if (value instanceof NamedValues.Untyped && (hasSchemaInside(value) || isFanout(value))) {
      throw problem(
          record,
          "has lost its schema in a converter",
          "Use JsonConverter with schemas.enable=true on both sides of the topic.");
    }
    NamedValues source = isEnvelope(value) ? NamedValues.of(value.get("source")) : null;
    if (source != null) {
      return envelope(record, value, source);
    }
    if (!isFlattened(record, value, key)) {
      return ForeignEvent.of(Format.PLAIN, named(record.topic()), Op.INSERT, micros(record), value);
    }
    Op op = value.get(OP) == null ? Op.INSERT : op(record, value.text(OP), "");
    if (Boolean.parseBoolean(String.valueOf(value.get(DELETED)))) {
      op = Op.DELETE;
    }
    return op == null
        ? null
        : ForeignEvent.of(Format.FLAT, tableOf(record.topic()), op, micros(record), value);
  }

  /** Null unless the key has named fields. */
  static @Nullable NamedValues key(ConnectRecord<?> record) {
    NamedValues key = NamedValues.of(record.key());
    return key instanceof NamedValues.Untyped && hasSchemaInside(key)
        ? NamedValues.of(key.get("payload"))
        : key;
  }

  /** The table of a topic named {@code prefix.schema.table}; else one named as the topic is. */
  static TableOrigin tableOf(String topic) {
    Matcher parts = TABLE_TOPIC.matcher(topic);
    return parts.matches()
        ? origin(parts.group(1), "", new TableName(parts.group(2), parts.group(3)))
        : named(topic);
  }

  static long micros(ConnectRecord<?> record) {
    return requireNonNullElse(record.timestamp(), 0L) * 1000;
  }

  static ActionableException problem(ConnectRecord<?> record, String what, String fix) {
    return new ActionableException("A record of topic " + record.topic() + " " + what + ".", fix);
  }

  private static @Nullable ForeignEvent envelope(
      ConnectRecord<?> record, NamedValues value, NamedValues source) {
    Op op = op(record, value.text("op"), value.text("control"));
    // Without its shape, such an event has lost all that it had to say.
    if (op == null || op == Op.SHAPE || op == Op.RENAME) {
      return null;
    }
    long micros = source.has("ts_us") ? source.number("ts_us") : source.number("ts_ms") * 1000;
    boolean ours = source.has("epoch") && source.has("ordinal");
    return new ForeignEvent(
        Format.ENVELOPE,
        origin(record, source),
        op,
        ours
            ? new CommitPosition(
                (int) source.number("epoch"), source.number("lsn"), source.number("txId"), micros)
            : CommitPosition.unordered(micros),
        ours ? source.number("ordinal") : 0,
        NamedValues.of(value.get("before")),
        NamedValues.of(value.get("after")),
        ours ? NamedValues.of(value.get("logged")) : null,
        ours ? NamedValues.of(value.get("verbatim")) : null);
  }

  private static @Nullable Op op(ConnectRecord<?> record, String code, String control) {
    if (code.equals("m") && control.isEmpty()) {
      return null;
    }
    try {
      return Op.of(code, control);
    } catch (IllegalArgumentException e) {
      throw problem(
          record,
          "has an operation that is not known",
          "Send one of Debezium's codes: r, c, u, d or t.");
    }
  }

  private static TableOrigin origin(ConnectRecord<?> record, NamedValues source) {
    return source.text("table").isEmpty()
        ? tableOf(record.topic())
        : origin(
            source.text("name"),
            source.text("db"),
            new TableName(source.text("schema"), source.text("table")));
  }

  private static TableOrigin origin(String server, String database, TableName table) {
    return new TableOrigin(server, database, table, 0, null, null);
  }

  private static TableOrigin named(String topic) {
    return origin("", "", new TableName("", topic));
  }

  private static boolean isEnvelope(NamedValues value) {
    return value.has("op") && value.has("source") && (value.has("after") || value.has("before"));
  }

  /** Without markers, only the names that Debezium gave its schemas or its topic tell. */
  private static boolean isFlattened(
      ConnectRecord<?> record, NamedValues value, @Nullable NamedValues key) {
    if (value.has(OP) || value.has(DELETED)) {
      return true;
    }
    if (key == null) {
      return false;
    }
    return value instanceof NamedValues.Typed
        ? schemaName(value).endsWith(".Value")
        : TABLE_TOPIC.matcher(record.topic()).matches()
            && key.names().stream().allMatch(value::has);
  }

  /** Debezium's heartbeats, messages, transaction boundaries and schema changes. */
  private static boolean isBookkeeping(NamedValues value, @Nullable NamedValues key) {
    if (value instanceof NamedValues.Typed) {
      return schemaName(value).startsWith("io.debezium.connector.");
    }
    return (value.has("ts_ms") && key != null && key.has("serverName") && value.names().size() == 1)
        || hasAll(value, "status", "event_count", "data_collections")
        || hasAll(value, "source", "ddl", "tableChanges")
        || (hasAll(value, "source", "message") && value.text("op").equals("m"));
  }

  private static boolean hasSchemaInside(NamedValues value) {
    return value.has("payload")
        && value.get("schema") instanceof Map<?, ?> schema
        && schema.containsKey("type")
        && value.names().equals(List.of("payload", "schema"));
  }

  private static boolean isFanout(NamedValues value) {
    NamedValues first = NamedValues.of(value.get("change0"));
    return first != null && isEnvelope(first);
  }

  private static boolean hasAll(NamedValues value, String... names) {
    return Stream.of(names).allMatch(value::has);
  }

  private static String schemaName(NamedValues value) {
    return value instanceof NamedValues.Typed typed
        ? requireNonNullElse(typed.struct().schema().name(), "")
        : "";
  }
}
