package io.walhouse.sink.encode;

import io.walhouse.contract.DataType;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.text.PostgresArray;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.sink.types.DateRange;
import io.walhouse.sink.types.TypeMapping;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the stand-in for a value that a column cannot hold exactly, if one means the same to a
 * query. A type that someone has chosen to be narrower than ClickHouse's best has none.
 */
final class NearValues {
  private static final long MICROS_PER_DAY = 86_400_000_000L;
  private static final long FIRST_DAY_OF_1_BC = LocalDate.of(0, 1, 1).toEpochDay();
  private static final Verbatim FIRST = new Verbatim("-infinity");
  private static final Verbatim LAST = new Verbatim("infinity");

  private final DataType source;
  private final DateRange dates;
  private final int dimensions;
  private final boolean rounds;
  private final boolean clamps;
  private final int scale;

  NearValues(DataType source, ColumnType target, DateRange dates) {
    this.source = source;
    this.dates = dates;
    dimensions = TypeMapping.dimensions(source, target);
    ColumnType scalar = target.innermost();
    boolean converts = source.array() == (dimensions > 0);
    rounds = converts && TypeMapping.rounds(source.kind(), scalar);
    clamps = converts && TypeMapping.clamps(source.kind(), scalar);
    scale = rounds ? scalar.number(1, 0) : 0;
  }

  boolean isNear(@Nullable Object value) {
    return !isSame(nearest(value), value);
  }

  /** The very same object, if the value is exact or has no stand-in. */
  @Nullable Object nearest(@Nullable Object value) {
    return value == null ? null : dimensions > 0 ? array(value) : within(value);
  }

  private Object array(Object value) {
    PostgresArray array = ColumnEncoder.DimensionsOf.read(source, value);
    if (array.dimensions() > dimensions || array.items().isEmpty()) {
      return value;
    }
    List<?> items = rounds || clamps ? elements(array.items()) : array.items();
    for (int missing = dimensions - array.dimensions(); missing > 0; missing--) {
      items = List.of(items);
    }
    return array.startsAtOne() && isSame(items, array.items())
        ? value
        : new PostgresArray(items, dimensions, true);
  }

  private List<?> elements(List<?> items) {
    List<@Nullable Object> changed = null;
    for (int i = 0; i < items.size(); i++) {
      Object item = items.get(i);
      Object nearest = item == null ? null : within(item);
      if (!isSame(nearest, item)) {
        changed = changed != null ? changed : new ArrayList<>(items);
        changed.set(i, nearest);
      }
    }
    return changed != null ? changed : items;
  }

  private Object within(Object value) {
    if (!rounds && !clamps) {
      return value;
    }
    if (value instanceof List<?> items) {
      return elements(items);
    }
    return value instanceof BigDecimal number ? round(number) : clamps ? clamp(value) : value;
  }

  private BigDecimal round(BigDecimal number) {
    if (number.scale() <= scale || number.signum() == 0) {
      return number;
    }
    // Rescaling 1e-999999999 would not end.
    BigDecimal rounded =
        number.scale() - number.precision() > scale
            ? BigDecimal.ZERO
            : number.setScale(scale, RoundingMode.HALF_UP);
    return rounded.compareTo(number) == 0 ? number : rounded;
  }

  private Object clamp(Object value) {
    if (value instanceof Verbatim verbatim) {
      String text = verbatim.text();
      if (text.endsWith(" BC")) {
        return text.startsWith("0001-") && dates.firstDay() <= FIRST_DAY_OF_1_BC ? value : FIRST;
      }
      return text.indexOf('-') > "9999".length() ? LAST : value;
    }
    long day =
        value instanceof Long micros ? Math.floorDiv(micros, MICROS_PER_DAY) : (Integer) value;
    return day < dates.firstDay() ? FIRST : day > dates.lastDay() ? LAST : value;
  }

  @SuppressWarnings("ReferenceEquality") // An exact value is handed back, never copied.
  private static boolean isSame(@Nullable Object one, @Nullable Object other) {
    return one == other;
  }
}
