package io.walhouse.contract.logical;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.DataType;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.ValueKind;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Bit strings, hstore and pgvector's types as Postgres writes them. */
final class ExtensionTypes {
  private static final Comparator<byte[]> HSTORE_ORDER =
      Comparator.<byte[]>comparingInt(key -> key.length).thenComparing(Arrays::compareUnsigned);

  private ExtensionTypes() {}

  /** A varbit's own length is not in the record, and with no limit its leading zeros are lost. */
  static String bits(Schema schema, byte[] bytes) {
    BitSet bits = BitSet.valueOf(bytes);
    int declared = Integer.parseInt(schema.parameters().get("length"));
    StringBuilder text = new StringBuilder();
    for (int i = Math.max(bits.length(), declared == Integer.MAX_VALUE ? 1 : declared);
        i > 0;
        i--) {
      text.append(bits.get(i - 1) ? '1' : '0');
    }
    return text.toString();
  }

  static String hstore(Map<?, ?> pairs) {
    return pairs.keySet().stream()
        .sorted(comparing(key -> key.toString().getBytes(UTF_8), HSTORE_ORDER))
        .map(key -> quoted(key) + "=>" + quoted(pairs.get(key)))
        .collect(joining(", "));
  }

  static String vector(List<?> elements) {
    return elements.stream().map(ExtensionTypes::element).collect(joining(",", "[", "]"));
  }

  static String sparseVector(Struct vector) {
    return vector.getMap("vector").entrySet().stream()
        .sorted(comparingInt(entry -> ((Number) entry.getKey()).intValue()))
        .map(entry -> entry.getKey() + ":" + element(entry.getValue()))
        .collect(joining(",", "{", "}/" + vector.get("dimensions")));
  }

  /** pgvector's elements have single precision, which Debezium widens by their text. */
  private static String element(Object number) {
    return PostgresText.of(
        DataType.of(ValueKind.FLOAT32), ChangeValues.of(Float.valueOf(number.toString())));
  }

  private static String quoted(@Nullable Object text) {
    return text == null ? "NULL" : PostgresText.quoted(text.toString());
  }
}
