package io.walhouse.transforms;

import static java.time.ZoneOffset.UTC;

import io.walhouse.contract.Json;
import io.walhouse.contract.Kind;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import io.walhouse.contract.Values;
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
final class JavaValues {
  private static final long END_OF_DAY = 86_400_000_000L;
  private static final List<Conversion<?>> CONVERSIONS =
      List.of(
          new Conversion<>(CharSequence.class, Kind.TEXT, text -> Slice.of(text.toString())),
          new Conversion<>(Long.class, Kind.INT64, value -> value),
          new Conversion<>(Integer.class, Kind.INT32, value -> value),
          new Conversion<>(Short.class, Kind.INT16, value -> value),
          new Conversion<>(Byte.class, Kind.INT16, Byte::shortValue),
          new Conversion<>(Boolean.class, Kind.BOOLEAN, value -> value),
          new Conversion<>(Double.class, Kind.FLOAT64, Values::of),
          new Conversion<>(Float.class, Kind.FLOAT32, Values::of),
          new Conversion<>(BigDecimal.class, Kind.NUMERIC, value -> value),
          new Conversion<>(BigInteger.class, Kind.NUMERIC, BigDecimal::new),
          new Conversion<>(Instant.class, Kind.TIMESTAMPTZ, Values::of),
          new Conversion<>(OffsetDateTime.class, Kind.TIMESTAMPTZ, at -> Values.of(at.toInstant())),
          new Conversion<>(ZonedDateTime.class, Kind.TIMESTAMPTZ, at -> Values.of(at.toInstant())),
          new Conversion<>(LocalDateTime.class, Kind.TIMESTAMP, Values::of),
          new Conversion<>(LocalDate.class, Kind.DATE, Values::of),
          new Conversion<>(LocalTime.class, Kind.TIME, Values::of),
          new Conversion<>(UUID.class, Kind.UUID, value -> value),
          new Conversion<>(byte[].class, Kind.BYTES, bytes -> Slice.of(bytes.clone())),
          new Conversion<>(Enum.class, Kind.ENUM, label -> Slice.of(label.name())),
          new Conversion<>(Map.class, Kind.JSON, map -> Slice.of(Json.write(map))));

  private JavaValues() {}

  record Typed(Type type, Object value) {}

  private record Conversion<T>(Class<T> from, Kind kind, Function<T, Object> convert) {
    Typed apply(Object value) {
      return new Typed(Type.of(kind), convert.apply(from.cast(value)));
    }
  }

  static @Nullable Object toJava(Type type, @Nullable Object value) {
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
      case BYTES -> ((Slice) value).toBytes();
      case DATE -> LocalDate.ofEpochDay((Integer) value);
      case TIME ->
          (Long) value == END_OF_DAY
              ? new SpecialValue(type, "24:00:00")
              : LocalTime.ofNanoOfDay((Long) value * 1000);
      case TIMESTAMP -> LocalDateTime.ofInstant(Values.instant((Long) value), UTC);
      case TIMESTAMPTZ -> Values.instant((Long) value);
      default -> value;
    };
  }

  private static Object special(Type type, String text) {
    if (type.equals(Type.of(Kind.FLOAT64))) {
      return Double.valueOf(text);
    }
    return type.equals(Type.of(Kind.FLOAT32)) ? Float.valueOf(text) : new SpecialValue(type, text);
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
          special.type().equals(Type.of(Kind.TIME)) && special.text().equals("24:00:00");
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
    Type element = null;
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
    return new Typed((element == null ? Type.of(Kind.TEXT) : element).toArray(), values);
  }

  /** A decimal's NaN keeps its column's precision, which the BigDecimals beside it have lost. */
  private static Type family(Type type) {
    return type.kind() == Kind.DECIMAL ? Type.of(Kind.NUMERIC) : type;
  }
}
