package io.walhouse.diagnostics.verify;

import io.walhouse.contract.Shape;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.source.reader.SourceColumn;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one destination should hold for a row of the source, as the text of Postgres. */
interface RowMapping {
  Shape shape();

  /** Hands on one value for each column of the shape, once for each row that results. */
  void map(String[] source, Consumer<String[]> rows);

  /** The source's column that a column repeats unchanged, or null. */
  @Nullable SourceColumn copied(int column);

  /** Whether the source's row alone decides what a column holds. */
  boolean isDetermined(int column, TableLayout layout);

  /** What stands between the elements of an array column. */
  char delimiter(int column);

  List<String> notes();
}
