package io.walhouse.contract.envelope;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import io.walhouse.contract.logical.ConnectValueReader;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Streams the values of one schema as Kafka's JsonConverter writes them, in both directions. */
final class JsonCodec {
  private final Schema schema;
  private final Schema.Type type;
  private final boolean decimal;
  private final int scale;
  private final Field[] fields;
  private final SerializedString[] names;

  /** One for each field of a struct, or one for the values of an array or a map. */
  private final JsonCodec[] parts;

  JsonCodec(Schema schema) {
    this.schema = schema;
    type = schema.type();
    decimal = Decimal.LOGICAL_NAME.equals(schema.name());
    scale = decimal ? Integer.parseInt(schema.parameters().get(Decimal.SCALE_FIELD)) : 0;
    fields = type == Schema.Type.STRUCT ? schema.fields().toArray(Field[]::new) : new Field[0];
    names = new SerializedString[fields.length];
    for (Field field : fields) {
      names[field.index()] = new SerializedString(field.name());
    }
    parts = partsOf(schema).stream().map(JsonCodec::new).toArray(JsonCodec[]::new);
  }

  /** Whether the schema keeps to what Walhouse's own schemas use. */
  static boolean supports(Schema schema) {
    String name = String.valueOf(schema.name());
    return schema.defaultValue() == null
        && schema.type() != Schema.Type.INT8
        && (!name.startsWith("org.apache.kafka.") || name.equals(Decimal.LOGICAL_NAME))
        && (schema.type() != Schema.Type.MAP || schema.keySchema().type() == Schema.Type.STRING)
        && partsOf(schema).stream().allMatch(JsonCodec::supports);
  }

  private static List<Schema> partsOf(Schema schema) {
    return switch (schema.type()) {
      case STRUCT -> schema.fields().stream().map(Field::schema).toList();
      case ARRAY, MAP -> List.of(schema.valueSchema());
      default -> List.of();
    };
  }

  void write(JsonGenerator json, @Nullable Object value) throws IOException {
    if (value == null) {
      if (!schema.isOptional()) {
        throw new DataException("A required field is null");
      }
      json.writeNull();
      return;
    }
    switch (type) {
      case BOOLEAN -> json.writeBoolean((Boolean) value);
      case INT8, INT16, INT32, INT64 -> json.writeNumber(((Number) value).longValue());
      case FLOAT32 -> json.writeNumber((Float) value);
      case FLOAT64 -> json.writeNumber((Double) value);
      case STRING -> json.writeString((String) value);
      case BYTES ->
          json.writeBinary(
              decimal ? unscaled((BigDecimal) value) : ConnectValueReader.bytes(value));
      case ARRAY -> {
        json.writeStartArray();
        for (Object item : (List<?>) value) {
          parts[0].write(json, item);
        }
        json.writeEndArray();
      }
      case MAP -> {
        json.writeStartObject();
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
          json.writeFieldName((String) entry.getKey());
          parts[0].write(json, entry.getValue());
        }
        json.writeEndObject();
      }
      case STRUCT -> {
        json.writeStartObject();
        for (int i = 0; i < fields.length; i++) {
          writeName(json, i);
          parts[i].write(json, ((Struct) value).get(fields[i]));
        }
        json.writeEndObject();
      }
    }
  }

  /** Jackson escapes a surrogate pair in a name only when it is given the name as a String. */
  private void writeName(JsonGenerator json, int field) throws IOException {
    SerializedString name = names[field];
    if (name.asQuotedUTF8().length == name.charLength()) {
      json.writeFieldName(name);
    } else {
      json.writeFieldName(name.getValue());
    }
  }

  private byte[] unscaled(BigDecimal value) {
    if (value.scale() != scale) {
      throw new DataException("A decimal does not have the scale of its schema");
    }
    return value.unscaledValue().toByteArray();
  }

  /** Reads the value at the current token, and refuses all that {@link #write} would not give. */
  @Nullable Object read(JsonParser json) throws IOException {
    JsonToken token = json.currentToken();
    if (token == JsonToken.VALUE_NULL && schema.isOptional()) {
      return null;
    }
    return switch (type) {
      case BOOLEAN -> json.getBooleanValue();
      case INT8, INT16 -> at(json, JsonToken.VALUE_NUMBER_INT).getShortValue();
      case INT32 -> at(json, JsonToken.VALUE_NUMBER_INT).getIntValue();
      case INT64 -> at(json, JsonToken.VALUE_NUMBER_INT).getLongValue();
      case FLOAT32 -> at(json, JsonToken.VALUE_NUMBER_FLOAT).getFloatValue();
      case FLOAT64 -> at(json, JsonToken.VALUE_NUMBER_FLOAT).getDoubleValue();
      case STRING -> at(json, JsonToken.VALUE_STRING).getText();
      case BYTES -> {
        byte[] bytes = at(json, JsonToken.VALUE_STRING).getBinaryValue();
        yield decimal ? new BigDecimal(new BigInteger(bytes), scale) : bytes;
      }
      case ARRAY -> readArray(at(json, JsonToken.START_ARRAY));
      case MAP -> readMap(at(json, JsonToken.START_OBJECT));
      case STRUCT -> readStruct(at(json, JsonToken.START_OBJECT));
    };
  }

  private List<@Nullable Object> readArray(JsonParser json) throws IOException {
    List<@Nullable Object> items = new ArrayList<>();
    while (json.nextToken() != JsonToken.END_ARRAY) {
      items.add(parts[0].read(json));
    }
    return items;
  }

  private Map<String, @Nullable Object> readMap(JsonParser json) throws IOException {
    Map<String, @Nullable Object> entries = new HashMap<>();
    for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
      json.nextToken();
      entries.put(key, parts[0].read(json));
    }
    return entries;
  }

  private Struct readStruct(JsonParser json) throws IOException {
    @Nullable Object[] values = new Object[fields.length];
    for (int i = 0; i < values.length; i++) {
      if (!json.nextFieldName(names[i])) {
        throw new JsonParseException(json, "Not the schema's next field");
      }
      json.nextToken();
      values[i] = parts[i].read(json);
    }
    json.nextToken();
    at(json, JsonToken.END_OBJECT);
    return new LazyStruct(schema) {
      @Override
      public @Nullable Object get(Field field) {
        return values[field.index()];
      }
    };
  }

  private static JsonParser at(JsonParser json, JsonToken expected) throws JsonParseException {
    if (json.currentToken() != expected) {
      throw new JsonParseException(json, "Not the token that the schema asks for");
    }
    return json;
  }
}
