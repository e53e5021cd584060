package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.contract.logical.ConnectValueReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Named values, with a schema or without. */
sealed interface NamedValues {

  /** Null for whatever is neither a Struct, a Map, nor the text or bytes of a JSON object. */
  static @Nullable NamedValues of(@Nullable Object value) {
    if (value instanceof Struct struct) {
      return new Typed(struct);
    }
    if (value instanceof Map<?, ?> map) {
      return new Untyped(map);
    }
    if (value instanceof String text) {
      return parse(text.getBytes(UTF_8));
    }
    return value instanceof byte[] || value instanceof ByteBuffer
        ? parse(ConnectValueReader.bytes(value))
        : null;
  }

  private static @Nullable NamedValues parse(byte[] json) {
    try {
      return Json.readUntyped(json) instanceof Map<?, ?> map ? new Untyped(map) : null;
    } catch (UncheckedIOException notJson) {
      return null;
    }
  }

  List<String> names();

  boolean has(String name);

  /** Null also for a name that is absent. Never a default. */
  @Nullable Object get(String name);

  /** Null without a schema. */
  @Nullable Schema schemaOf(String name);

  /** Equal for two values that have the same names and types. */
  Object form();

  default String text(String name) {
    return get(name) instanceof String text ? text : "";
  }

  default long number(String name) {
    return get(name) instanceof Number number ? number.longValue() : 0;
  }

  record Typed(Struct struct) implements NamedValues {
    @Override
    public List<String> names() {
      return struct.schema().fields().stream().map(Field::name).toList();
    }

    @Override
    public boolean has(String name) {
      return struct.schema().field(name) != null;
    }

    @Override
    public @Nullable Object get(String name) {
      return has(name) ? struct.getWithoutDefault(name) : null;
    }

    @Override
    public Schema schemaOf(String name) {
      return struct.schema().field(name).schema();
    }

    @Override
    public Object form() {
      return struct.schema();
    }
  }

  record Untyped(Map<?, ?> map) implements NamedValues {
    /** Sorted, since converters do not keep the order. */
    @Override
    public List<String> names() {
      return map.keySet().stream().map(String::valueOf).sorted().toList();
    }

    @Override
    public boolean has(String name) {
      return map.containsKey(name);
    }

    @Override
    public @Nullable Object get(String name) {
      return map.get(name);
    }

    @Override
    public @Nullable Schema schemaOf(String name) {
      return null;
    }

    @Override
    public Object form() {
      return Set.of(map.keySet().toArray());
    }
  }
}
