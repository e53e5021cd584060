package io.walhouse.transforms;

import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What has become of the column names that a mapper may still use. A column that has the name now
 * always wins.
 */
record FormerColumns(Shape shape) {
  /** The name itself, unless its column has been renamed. */
  String nameToday(String name) {
    Integer id = formerId(name);
    return shape.columns().stream()
        .filter(column -> id != null && column.id() == id)
        .map(Column::name)
        .findFirst()
        .orElse(name);
  }

  boolean wasDropped(String name) {
    return formerId(name) != null && nameToday(name).equals(name);
  }

  private @Nullable Integer formerId(String name) {
    Map<String, Integer> former = shape.formerNames();
    return former == null || shape.indexOf(name) >= 0 ? null : former.get(name);
  }
}
