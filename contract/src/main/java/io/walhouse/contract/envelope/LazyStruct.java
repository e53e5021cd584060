package io.walhouse.contract.envelope;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/**
 * A read-only Struct whose fields are worked out when they are asked for. Inside one JVM nobody
 * asks, and nothing is validated twice.
 */
abstract class LazyStruct extends Struct {

  LazyStruct(Schema schema) {
    super(schema);
  }

  @Override
  public abstract @Nullable Object get(Field field);

  @Override
  public @Nullable Object getWithoutDefault(String name) {
    return get(name);
  }

  @Override
  public @Nullable Short getInt16(String name) {
    return (Short) get(name);
  }

  @Override
  public @Nullable Integer getInt32(String name) {
    return (Integer) get(name);
  }

  @Override
  public @Nullable Long getInt64(String name) {
    return (Long) get(name);
  }

  @Override
  public @Nullable Float getFloat32(String name) {
    return (Float) get(name);
  }

  @Override
  public @Nullable Double getFloat64(String name) {
    return (Double) get(name);
  }

  @Override
  public @Nullable Boolean getBoolean(String name) {
    return (Boolean) get(name);
  }

  @Override
  public @Nullable String getString(String name) {
    return (String) get(name);
  }

  @Override
  public byte @Nullable [] getBytes(String name) {
    return (byte[]) get(name);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> @Nullable List<T> getArray(String name) {
    return (List<T>) get(name);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V> @Nullable Map<K, V> getMap(String name) {
    return (Map<K, V>) get(name);
  }

  @Override
  public @Nullable Struct getStruct(String name) {
    return (Struct) get(name);
  }

  @Override
  public Struct put(Field field, @Nullable Object value) {
    throw new DataException("Walhouse's records are read-only. Copy the Struct to change it.");
  }

  /** Valid by construction. */
  @Override
  public void validate() {}

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LazyStruct that
        && schema().equals(that.schema())
        && Arrays.deepEquals(values(), that.values());
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(values());
  }

  @Override
  public String toString() {
    return "Struct" + Arrays.deepToString(values());
  }

  private Object[] values() {
    return schema().fields().stream().map(this::get).toArray();
  }
}
