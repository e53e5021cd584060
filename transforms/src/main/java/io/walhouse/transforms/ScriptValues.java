package io.walhouse.transforms;

import static java.time.ZoneOffset.UTC;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.transforms.script.SpecialValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The plain Java values of scripts, to and from those of a change. */
final class ScriptValues {
  private static final long END_OF_DAY = 86_400_000_000L;
  private static final List<Conversion<?>> CONVERSIONS =
      List.of(
          new Conversion<>(
              CharSequence.class, ValueKind.TEXT, text -> ByteSlice.of(text.toString())),
          new Conversion<>(Long.class, ValueKind.INT64, value -> value),
          new Conversion<>(Integer.class, ValueKind.INT32, value -> value),
          new Conversion<>(Short.class, ValueKind.INT16, value -> value),
          new Conversion<>(Byte.class, ValueKind.INT16, Byte::shortValue),
          new Conversion<>(Boolean.class, ValueKind.BOOLEAN, value -> value),
          new Conversion<>(Double.class, ValueKind.FLOAT64, ChangeValues::of),
          new Conversion<>(Float.class, ValueKind.FLOAT32, ChangeValues::of),
          new Conversion<>(BigDecimal.class, ValueKind.NUMERIC, value -> value),
          new Conversion<>(BigInteger.class, ValueKind.NUMERIC, BigDecimal::new),
          new Conversion<>(Instant.class, ValueKind.TIMESTAMPTZ, ChangeValues::of),
          new Conversion<>(
              OffsetDateTime.class, ValueKind.TIMESTAMPTZ, at -> ChangeValues.of(at.toInstant())),
          new Conversion<>(
              ZonedDateTime.class, ValueKind.TIMESTAMPTZ, at -> ChangeValues.of(at.toInstant())),
          new Conversion<>(LocalDateTime.class, ValueKind.TIMESTAMP, ChangeValues::of),
          new Conversion<>(LocalDate.class, ValueKind.DATE, ChangeValues::of),
          new Conversion<>(LocalTime.class, ValueKind.TIME, ChangeValues::of),
          new Conversion<>(UUID.class, ValueKind.UUID, value -> value),
          new Conversion<>(byte[].class, ValueKind.BYTES, bytes -> ByteSlice.of(bytes.clone())),
          new Conversion<>(Enum.class, ValueKind.ENUM, label -> ByteSlice.of(label.name())),
          new Conversion<>(Map.class, ValueKind.JSON, map -> ByteSlice.of(Json.write(map))));

  private ScriptValues() {}

  record Typed(DataType type, Object value) {}

  private record Conversion<T>(Class<T> from, ValueKind kind, Function<T, Object> convert) {
    Typed apply(Object value) {
      return new Typed(DataType.of(kind), convert.apply(from.cast(value)));
    }
  }

  static @Nullable Object toJava(DataType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    if (value instanceof Verbatim verbatim) {
      return special(type, verbatim.text());
    }
    if (type.array()) {
      return ((List<?>) value).stream().map(item -> toJava(type.element(), item)).toList();
    }
    return switch (type.kind()) {
      case TEXT, JSON, ENUM -> value.toString();
      case BYTES -> ((ByteSlice) value).toBytes();
      case DATE -> LocalDate.ofEpochDay((Integer) value);
      case TIME ->
          (Long) value == END_OF_DAY
              ? new SpecialValue(type, "24:00:00")
              : LocalTime.ofNanoOfDay((Long) value * 1000);
      case TIMESTAMP -> LocalDateTime.ofInstant(ChangeValues.instant((Long) value), UTC);
      case TIMESTAMPTZ -> ChangeValues.instant((Long) value);
      default -> value;
    };
  }

  private static Object special(DataType type, String text) {
    if (type.equals(DataType.of(ValueKind.FLOAT64))) {
      return Double.valueOf(text);
    }
    return type.equals(DataType.of(ValueKind.FLOAT32))
        ? Float.valueOf(text)
        : new SpecialValue(type, text);
  }

  /**
   * Null for a value that shows no type: a null, or an empty list.
   *
   * @throws IllegalArgumentException with a phrase that describes a value that no column can hold
   */
  static @Nullable Typed fromJava(@Nullable Object value) {
    if (value == null) {
      return null;
    }
    if (value instanceof SpecialValue special) {
      boolean endOfDay =
          special.type().equals(DataType.of(ValueKind.TIME)) && special.text().equals("24:00:00");
      return new Typed(special.type(), endOfDay ? END_OF_DAY : new Verbatim(special.text()));
    }
    if (value instanceof List<?> items) {
      return items.isEmpty() ? null : array(items);
    }
    for (Conversion<?> conversion : CONVERSIONS) {
      if (conversion.from().isInstance(value)) {
        return conversion.apply(value);
      }
    }
    throw new IllegalArgumentException("a " + value.getClass().getName());
  }

  private static Typed array(List<?> items) {
    DataType element = null;
    List<@Nullable Object> values = new ArrayList<>();
    for (Object item : items) {
      if (item instanceof List) {
        throw new IllegalArgumentException("a list of lists");
      }
      Typed typed = fromJava(item);
      if (typed != null) {
        if (element != null && !family(element).equals(family(typed.type()))) {
          throw new IllegalArgumentException("a list of mixed types");
        }
        element = family(typed.type());
      }
      values.add(typed == null ? null : typed.value());
    }
    return new Typed((element == null ? DataType.of(ValueKind.TEXT) : element).toArray(), values);
  }

  /** A decimal's NaN keeps its column's precision, which the BigDecimals beside it have lost. */
  private static DataType family(DataType type) {
    return type.kind() == ValueKind.DECIMAL ? DataType.of(ValueKind.NUMERIC) : type;
  }
}
