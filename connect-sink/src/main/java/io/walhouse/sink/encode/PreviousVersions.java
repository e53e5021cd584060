package io.walhouse.sink.encode;

import io.walhouse.contract.Shape;
import io.walhouse.contract.Verbatim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The last row of each key in one block, from which a later change takes the values that it left
 * untouched.
 */
final class PreviousVersions {
  private final int[] key;
  private final Map<List<@Nullable Object>, Row> rows = new HashMap<>();

  /**
   * A row as far as the block knows it.
   *
   * @param stored holds the key of the stored version that has the values which are still untouched
   */
  @SuppressWarnings("ArrayRecordComponent") // As in Change.
  record Row(@Nullable Object[] values, @Nullable Object[] stored) {}

  PreviousVersions(Shape shape) {
    key = shape.keyIndexes();
  }

  /** {@code before} holds the previous key of a row that has moved. */
  Row complete(@Nullable Object[] logged, @Nullable Object @Nullable [] before) {
    @Nullable Object[] from = before == null ? logged : before;
    Row previous = rows.get(keyOf(from));
    if (previous == null) {
      return new Row(logged, from);
    }
    @Nullable Object[] values = logged.clone();
    for (int i = 0; i < values.length; i++) {
      values[i] = Verbatim.UNTOUCHED.equals(values[i]) ? previous.values[i] : values[i];
    }
    return new Row(values, previous.stored);
  }

  void remember(Row row) {
    rows.put(keyOf(row.values), row);
  }

  private List<@Nullable Object> keyOf(@Nullable Object[] row) {
    List<@Nullable Object> values = new ArrayList<>(key.length);
    Arrays.stream(key).forEach(column -> values.add(row[column]));
    return values;
  }
}
