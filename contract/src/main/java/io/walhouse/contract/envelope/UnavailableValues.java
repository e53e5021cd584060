package io.walhouse.contract.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** What Debezium sends in place of values that the WAL lacks. */
final class UnavailableValues {
  private static final String TEXT = "__debezium_unavailable_value";
  private static final byte[] BYTES = TEXT.getBytes(UTF_8);
  private static final List<String> TEXTS =
      List.of(
          TEXT,
          Base64.getEncoder().encodeToString(BYTES),
          HexFormat.of().formatHex(BYTES),
          UUID.nameUUIDFromBytes(BYTES).toString(),
          "{\"" + TEXT + "\":\"" + TEXT + "\"}");

  private UnavailableValues() {}

  /** Whether this stands for a large value that an update left unchanged. */
  static boolean isUnchangedToast(@Nullable Object value) {
    if (value instanceof String text) {
      return TEXTS.contains(text);
    }
    if (value instanceof List<?> items) {
      return items.size() == 1 ? isUnchangedToast(items.get(0)) : spellsIt(items);
    }
    return (value instanceof byte[] bytes && Arrays.equals(bytes, BYTES))
        || (value instanceof ByteBuffer buffer && buffer.equals(ByteBuffer.wrap(BYTES)))
        || (value instanceof Map<?, ?> map && map.equals(Map.of(TEXT, TEXT)));
  }

  private static boolean spellsIt(List<?> items) {
    return items.size() == BYTES.length
        && IntStream.range(0, BYTES.length)
            .allMatch(i -> items.get(i) instanceof Number code && code.longValue() == BYTES[i]);
  }

  /**
   * Whether a value of an old row must have come from the database. Where the WAL has only the key,
   * Debezium fills NOT NULL columns with their default, or with some form of zero or nothing.
   */
  static boolean isGenuine(@Nullable Object value, @Nullable Schema schema) {
    if (value == null || (schema != null && value.equals(schema.defaultValue()))) {
      return false;
    }
    if (schema != null && schema.isOptional() && schema.defaultValue() == null) {
      return true;
    }
    if (value instanceof String text) {
      // No text for a zero has a small letter: not 0.00, AA== or 1970-01-01T00:00:00Z.
      return (schema == null || schema.name() == null)
          && text.chars().anyMatch(Character::isLowerCase);
    }
    return value instanceof BigDecimal decimal
        ? decimal.signum() != 0
        : value.equals(true) || (value instanceof Number number && number.doubleValue() != 0);
  }
}
