package io.walhouse.contract.runtime;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * Remembers what was worked out for a shape or a schema. When it is full it starts afresh, so
 * records of ever new shapes cost time but not memory. Not thread-safe.
 */
public final class BoundedCache<K, V> {
  private static final int CAPACITY = 4096;

  private final Map<K, V> values;

  private BoundedCache(Map<K, V> values) {
    this.values = values;
  }

  public static <K, V> BoundedCache<K, V> byEquality() {
    return new BoundedCache<>(new HashMap<>());
  }

  public static <K, V> BoundedCache<K, V> byIdentity() {
    return new BoundedCache<>(new IdentityHashMap<>());
  }

  public V get(K key, Function<K, V> compute) {
    V value = values.get(key);
    if (value == null) {
      value = compute.apply(key);
      if (values.size() == CAPACITY) {
        values.clear();
      }
      values.put(key, value);
    }
    return value;
  }
}
