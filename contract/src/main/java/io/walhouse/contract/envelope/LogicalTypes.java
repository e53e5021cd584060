package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.logical.ConnectValueReader;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Debezium's logical type for each kind, and values in both directions. */
final class LogicalTypes {
  private static final Schema VARIABLE_DECIMAL = variableDecimal();

  private LogicalTypes() {}

  /**
   * Always optional: a delete carries only the key, and a verbatim value travels beside its row.
   */
  static Schema schema(DataType type) {
    SchemaBuilder schema =
        type.array() ? SchemaBuilder.array(schema(type.element())) : scalar(type);
    return schema.optional().build();
  }

  private static SchemaBuilder scalar(DataType type) {
    return switch (type.kind()) {
      case BOOLEAN -> SchemaBuilder.bool();
      case INT16 -> SchemaBuilder.int16();
      case INT32 -> SchemaBuilder.int32();
      case INT64 -> SchemaBuilder.int64();
      case FLOAT32 -> SchemaBuilder.float32();
      case FLOAT64 -> SchemaBuilder.float64();
      case DECIMAL ->
          Decimal.builder(type.scale())
              .parameter("connect.decimal.precision", String.valueOf(type.precision()));
      case NUMERIC ->
          debezium(SchemaBuilder.struct(), "data.VariableScaleDecimal")
              .field("scale", Schema.INT32_SCHEMA)
              .field("value", Schema.BYTES_SCHEMA);
      case DATE -> debezium(SchemaBuilder.int32(), "time.Date");
      case TIME -> debezium(SchemaBuilder.int64(), "time.MicroTime");
      case TIMESTAMP -> debezium(SchemaBuilder.int64(), "time.MicroTimestamp");
      case TIMESTAMPTZ -> debezium(SchemaBuilder.string(), "time.ZonedTimestamp");
      case UUID -> debezium(SchemaBuilder.string(), "data.Uuid");
      case JSON, UNTYPED -> debezium(SchemaBuilder.string(), "data.Json");
      case ENUM -> debezium(SchemaBuilder.string(), "data.Enum");
      case TEXT -> SchemaBuilder.string();
      case BYTES -> SchemaBuilder.bytes();
    };
  }

  private static SchemaBuilder debezium(SchemaBuilder schema, String name) {
    return schema.name("io.debezium." + name).version(1);
  }

  private static Schema variableDecimal() {
    return schema(DataType.of(ValueKind.NUMERIC));
  }

  static @Nullable Object toConnect(DataType type, @Nullable Object value) {
    if (value == null || value instanceof Verbatim) {
      return null;
    }
    if (type.array()) {
      return ((List<?>) value).stream().map(item -> toConnect(type.element(), item)).toList();
    }
    return switch (type.kind()) {
      case NUMERIC ->
          new Struct(VARIABLE_DECIMAL)
              .put("scale", ((BigDecimal) value).scale())
              .put("value", ((BigDecimal) value).unscaledValue().toByteArray());
      case TIMESTAMPTZ -> IsoInstant.format((Long) value);
      case UUID, TEXT, JSON, ENUM -> value.toString();
      case BYTES -> ((ByteSlice) value).toBytes();
      case UNTYPED -> Json.write(value);
      default -> value;
    };
  }

  static @Nullable Object fromConnect(DataType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    if (type.array()) {
      List<@Nullable Object> items = new ArrayList<>();
      ((List<?>) value).forEach(item -> items.add(fromConnect(type.element(), item)));
      return items;
    }
    return switch (type.kind()) {
      case NUMERIC -> ConnectValueReader.numeric(value);
      case TIMESTAMPTZ -> IsoInstant.parse((String) value);
      case UUID -> UUID.fromString((String) value);
      case TEXT, JSON, ENUM -> ByteSlice.of((String) value);
      case BYTES -> ByteSlice.of(ConnectValueReader.bytes(value));
      case UNTYPED -> Json.readUntyped(((String) value).getBytes(UTF_8));
      default -> value;
    };
  }
}
