package io.walhouse.contract.envelope;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Commit;
import io.walhouse.contract.Op;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.TableName;
import io.walhouse.contract.envelope.Event.Format;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/** Tells the formats of foreign records apart. */
final class Formats {
  /** The markers that Debezium's flattening transform adds. */
  static final String OP = "__op";

  static final String DELETED = "__deleted";

  private static final Pattern TABLE_TOPIC = Pattern.compile("(.+)\\.([^.]+)\\.([^.]+)");

  private Formats() {}

  /** Null for a record that says nothing about a table. */
  static @Nullable Event event(ConnectRecord<?> record, Fields value, @Nullable Fields key) {
    if (isBookkeeping(value, key)) {
      return null;
    }
    if (value instanceof Fields.Untyped && (hasSchemaInside(value) || isFanout(value))) {
      throw problem(
          record,
          "has lost its schema in a converter",
          "Use JsonConverter with schemas.enable=true on both sides of the topic.");
    }
    Fields source = isEnvelope(value) ? Fields.of(value.get("source")) : null;
    if (source != null) {
      return envelope(record, value, source);
    }
    if (!isFlattened(record, value, key)) {
      return Event.of(Format.PLAIN, named(record.topic()), Op.INSERT, micros(record), value);
    }
    Op op = value.get(OP) == null ? Op.INSERT : op(record, value.text(OP), "");
    if (Boolean.parseBoolean(String.valueOf(value.get(DELETED)))) {
      op = Op.DELETE;
    }
    return op == null
        ? null
        : Event.of(Format.FLAT, tableOf(record.topic()), op, micros(record), value);
  }

  /** Null unless the key has named fields. */
  static @Nullable Fields key(ConnectRecord<?> record) {
    Fields key = Fields.of(record.key());
    return key instanceof Fields.Untyped && hasSchemaInside(key)
        ? Fields.of(key.get("payload"))
        : key;
  }

  /** The table of a topic named {@code prefix.schema.table}; else one named as the topic is. */
  static Origin tableOf(String topic) {
    Matcher parts = TABLE_TOPIC.matcher(topic);
    return parts.matches()
        ? origin(parts.group(1), "", new TableName(parts.group(2), parts.group(3)))
        : named(topic);
  }

  static long micros(ConnectRecord<?> record) {
    return requireNonNullElse(record.timestamp(), 0L) * 1000;
  }

  static Problem problem(ConnectRecord<?> record, String what, String cure) {
    return new Problem("A record of topic " + record.topic() + " " + what + ".", cure);
  }

  private static @Nullable Event envelope(ConnectRecord<?> record, Fields value, Fields source) {
    Op op = op(record, value.text("op"), value.text("control"));
    // Without its shape, such an event has lost all that it had to say.
    if (op == null || op == Op.SHAPE || op == Op.RENAME) {
      return null;
    }
    long micros = source.has("ts_us") ? source.number("ts_us") : source.number("ts_ms") * 1000;
    boolean ours = source.has("epoch") && source.has("ordinal");
    return new Event(
        Format.ENVELOPE,
        origin(record, source),
        op,
        ours
            ? new Commit(
                (int) source.number("epoch"), source.number("lsn"), source.number("txId"), micros)
            : Commit.unordered(micros),
        ours ? source.number("ordinal") : 0,
        Fields.of(value.get("before")),
        Fields.of(value.get("after")),
        ours ? Fields.of(value.get("logged")) : null,
        ours ? Fields.of(value.get("verbatim")) : null);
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

  private static Origin origin(ConnectRecord<?> record, Fields source) {
    return source.text("table").isEmpty()
        ? tableOf(record.topic())
        : origin(
            source.text("name"),
            source.text("db"),
            new TableName(source.text("schema"), source.text("table")));
  }

  private static Origin origin(String server, String database, TableName table) {
    return new Origin(server, database, table, 0, null, null);
  }

  private static Origin named(String topic) {
    return origin("", "", new TableName("", topic));
  }

  private static boolean isEnvelope(Fields value) {
    return value.has("op") && value.has("source") && (value.has("after") || value.has("before"));
  }

  /** Without markers, only the names that Debezium gave its schemas or its topic tell. */
  private static boolean isFlattened(ConnectRecord<?> record, Fields value, @Nullable Fields key) {
    if (value.has(OP) || value.has(DELETED)) {
      return true;
    }
    if (key == null) {
      return false;
    }
    return value instanceof Fields.Typed
        ? schemaName(value).endsWith(".Value")
        : TABLE_TOPIC.matcher(record.topic()).matches()
            && key.names().stream().allMatch(value::has);
  }

  /** Debezium's heartbeats, messages, transaction boundaries and schema changes. */
  private static boolean isBookkeeping(Fields value, @Nullable Fields key) {
    if (value instanceof Fields.Typed) {
      return schemaName(value).startsWith("io.debezium.connector.");
    }
    return (value.has("ts_ms") && key != null && key.has("serverName") && value.names().size() == 1)
        || hasAll(value, "status", "event_count", "data_collections")
        || hasAll(value, "source", "ddl", "tableChanges")
        || (hasAll(value, "source", "message") && value.text("op").equals("m"));
  }

  private static boolean hasSchemaInside(Fields value) {
    return value.has("payload")
        && value.get("schema") instanceof Map<?, ?> schema
        && schema.containsKey("type")
        && value.names().equals(List.of("payload", "schema"));
  }

  private static boolean isFanout(Fields value) {
    Fields first = Fields.of(value.get("change0"));
    return first != null && isEnvelope(first);
  }

  private static boolean hasAll(Fields value, String... names) {
    return Stream.of(names).allMatch(value::has);
  }

  private static String schemaName(Fields value) {
    return value instanceof Fields.Typed typed
        ? requireNonNullElse(typed.struct().schema().name(), "")
        : "";
  }
}
