package io.walhouse.contract.logical;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.ValueKind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Reads the values of one Connect schema, whoever wrote it, as Walhouse's own source would have
 * given them. Nothing is rounded: what a kind cannot carry becomes a verbatim.
 */
public record ConnectValueReader(DataType type, Function<Object, Object> convert) {
  /** For schemaless JSON. */
  public static final ConnectValueReader UNTYPED = of(ValueKind.UNTYPED, value -> value);

  /** In a table's row a map of strings is an hstore. Anywhere else it is JSON. */
  public static ConnectValueReader of(Schema schema, boolean ofTable) {
    ConnectValueReader logical = logical(requireNonNullElse(schema.name(), ""), schema);
    return logical != null ? logical : physical(schema, ofTable);
  }

  public @Nullable Object decode(@Nullable Object value) {
    return value == null ? null : convert.apply(value);
  }

  static ConnectValueReader of(ValueKind kind, Function<Object, Object> convert) {
    return new ConnectValueReader(DataType.of(kind), convert);
  }

  static ConnectValueReader text(Function<Object, String> format) {
    return of(ValueKind.TEXT, value -> ByteSlice.of(format.apply(value)));
  }

  private static @Nullable ConnectValueReader logical(String name, Schema schema) {
    return switch (name) {
      case Decimal.LOGICAL_NAME -> decimal(schema.parameters());
      case "io.debezium.data.VariableScaleDecimal" ->
          of(ValueKind.NUMERIC, ConnectValueReader::numeric);
      case "io.debezium.data.Uuid" -> of(ValueKind.UUID, value -> UUID.fromString((String) value));
      case "io.debezium.data.Json" -> of(ValueKind.JSON, value -> ByteSlice.of((String) value));
      case "io.debezium.data.Enum" -> of(ValueKind.ENUM, value -> ByteSlice.of((String) value));
      case "io.debezium.data.Bits" -> text(value -> ExtensionTypes.bits(schema, bytes(value)));
      case "io.debezium.data.DoubleVector", "io.debezium.data.FloatVector" ->
          text(value -> ExtensionTypes.vector((List<?>) value));
      case "io.debezium.data.SparseDoubleVector" ->
          text(value -> ExtensionTypes.sparseVector((Struct) value));
      default -> name.contains(".geometry.") ? Geometries.of(name) : Temporals.of(name);
    };
  }

  private static ConnectValueReader physical(Schema schema, boolean ofTable) {
    return switch (schema.type()) {
      case BOOLEAN -> of(ValueKind.BOOLEAN, value -> value);
      case INT8 -> of(ValueKind.INT16, value -> ((Byte) value).shortValue());
      case INT16 -> of(ValueKind.INT16, value -> value);
      case INT32 -> of(ValueKind.INT32, value -> value);
      case INT64 -> of(ValueKind.INT64, value -> value);
      case FLOAT32 -> of(ValueKind.FLOAT32, value -> ChangeValues.of((Float) value));
      case FLOAT64 -> of(ValueKind.FLOAT64, value -> ChangeValues.of((Double) value));
      case STRING -> text(value -> (String) value);
      case BYTES -> of(ValueKind.BYTES, value -> ByteSlice.of(bytes(value)));
      case ARRAY -> array(schema, of(schema.valueSchema(), ofTable));
      case MAP ->
          ofTable
                  && schema.keySchema().type() == Schema.Type.STRING
                  && schema.valueSchema().type() == Schema.Type.STRING
              ? text(value -> ExtensionTypes.hstore((Map<?, ?>) value))
              : json(schema);
      case STRUCT -> json(schema);
    };
  }

  private static ConnectValueReader decimal(Map<String, String> parameters) {
    String precision = parameters.get("connect.decimal.precision");
    if (precision == null) {
      return of(ValueKind.NUMERIC, value -> value);
    }
    int scale = Integer.parseInt(parameters.get(Decimal.SCALE_FIELD));
    return new ConnectValueReader(
        DataType.decimal(Integer.parseInt(precision), scale),
        value -> ((BigDecimal) value).setScale(scale));
  }

  /** The number in one of Debezium's decimals of variable scale. */
  public static BigDecimal numeric(Object value) {
    Struct number = (Struct) value;
    return new BigDecimal(new BigInteger(bytes(number.get("value"))), number.getInt32("scale"));
  }

  private static ConnectValueReader array(Schema schema, ConnectValueReader element) {
    if (element.type().array()) {
      return json(schema);
    }
    return new ConnectValueReader(
        element.type().toArray(),
        value -> {
          List<@Nullable Object> items = new ArrayList<>();
          ((List<?>) value).forEach(item -> items.add(element.decode(item)));
          return items;
        });
  }

  private static ConnectValueReader json(Schema schema) {
    return of(ValueKind.JSON, value -> ByteSlice.of(Json.write(tree(schema, value))));
  }

  /** Numbers and booleans stay what they are in JSON, and other scalars become their text. */
  private static Object tree(Schema schema, Object value) {
    ConnectValueReader reader = of(schema, false);
    if (value instanceof List<?> items) {
      return items.stream().map(item -> branch(schema.valueSchema(), item)).toList();
    }
    Map<String, @Nullable Object> object = new LinkedHashMap<>();
    if (value instanceof Map<?, ?> map) {
      map.forEach(
          (key, item) ->
              object.put(
                  String.valueOf(branch(schema.keySchema(), key)),
                  branch(schema.valueSchema(), item)));
      return object;
    }
    if (value instanceof Struct struct && reader.type().kind() == ValueKind.JSON) {
      for (Field field : schema.fields()) {
        object.put(field.name(), branch(field.schema(), struct.getWithoutDefault(field.name())));
      }
      return object;
    }
    Object decoded = reader.convert().apply(value);
    return switch (reader.type().kind()) {
      case BOOLEAN, INT16, INT32, INT64, DECIMAL, NUMERIC -> decoded;
      case FLOAT32, FLOAT64 -> value;
      default -> PostgresText.of(reader.type(), decoded);
    };
  }

  private static @Nullable Object branch(Schema schema, @Nullable Object value) {
    return value == null ? null : tree(schema, value);
  }

  /** Connect allows two classes for bytes. */
  public static byte[] bytes(Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    return (byte[]) value;
  }
}
