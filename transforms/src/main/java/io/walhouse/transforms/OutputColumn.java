package io.walhouse.transforms;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.transforms.RemapExpression.Constant;
import io.walhouse.transforms.RemapExpression.Template;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A destination column, bound to the positions of the source columns that give its value. */
final class OutputColumn {
  private static final Set<ValueKind> SELF_DELIMITING =
      Set.of(ValueKind.INT16, ValueKind.INT32, ValueKind.INT64, ValueKind.UUID, ValueKind.DATE);

  private final RemapExpression expression;
  private final int[] positions;
  private final List<Column> sources;
  private final Column column;

  OutputColumn(String name, RemapExpression expression, Shape input, MapperEntry entry) {
    this.expression = expression;
    positions = expression.columns().stream().mapToInt(input::indexOf).toArray();
    sources = IntStream.of(positions).mapToObj(input.columns()::get).toList();
    column =
        new Column(
            name,
            type(),
            sources.stream().anyMatch(Column::nullable),
            entry.remap() == null || isSystem() ? sources.get(0).id() : 0,
            entry.types().get(name),
            entry.remap() == null ? null : tie(input),
            fill());
  }

  private boolean isSystem() {
    return expression instanceof RemapExpression.Reference && sources.get(0).isSystem();
  }

  private @Nullable String fill() {
    if (expression instanceof Constant constant) {
      return PostgresText.of(type(), constant.value());
    }
    return expression instanceof Template ? null : sources.get(0).fill();
  }

  private Column.@Nullable Tie tie(Shape input) {
    List<String> key = input.key();
    if (expression instanceof Constant) {
      return Column.Tie.CONSTANT;
    }
    if (sources.contains(ColumnPlan.OP)) {
      return Column.Tie.OPERATION;
    }
    if (key.isEmpty() || !key.containsAll(expression.columns())) {
      return null;
    }
    return spells(key) || (key.size() == 1 && copies(key.get(0)))
        ? Column.Tie.SPELLS_KEY
        : Column.Tie.FOLLOWS_KEY;
  }

  private DataType type() {
    if (expression instanceof Constant constant) {
      return DataType.of(constant.kind());
    }
    return expression instanceof Template ? DataType.of(ValueKind.TEXT) : sources.get(0).type();
  }

  RemapExpression expression() {
    return expression;
  }

  Column column() {
    return column;
  }

  boolean copies(String source) {
    return expression.equals(new RemapExpression.Reference(source));
  }

  /**
   * Whether this is a template of the key alone that is different for every key. For that, every
   * value but the last needs a separator that it cannot contain.
   */
  boolean spells(List<String> key) {
    if (!(expression instanceof Template template)
        || !Set.copyOf(template.columns()).equals(Set.copyOf(key))) {
      return false;
    }
    return IntStream.range(0, sources.size() - 1)
        .allMatch(
            i ->
                !sources.get(i).type().array()
                    && SELF_DELIMITING.contains(sources.get(i).type().kind())
                    && template.literals().get(i + 1).matches("(?s)\\D.*"));
  }

  /** Whether this is a text of several columns, one of which is among these. */
  boolean mixes(Predicate<String> columns) {
    return Set.copyOf(expression.columns()).size() > 1
        && expression.columns().stream().anyMatch(columns);
  }

  @Nullable Object valueOf(@Nullable Object[] row) {
    if (expression instanceof Template template) {
      return text(template.literals(), row);
    }
    return expression instanceof Constant constant ? constant.value() : row[positions[0]];
  }

  private @Nullable Object text(List<String> literals, @Nullable Object[] row) {
    StringBuilder text = new StringBuilder(64).append(literals.get(0));
    for (int i = 0; i < positions.length; i++) {
      Object value = row[positions[i]];
      if (value == null || Verbatim.UNTOUCHED.equals(value)) {
        return value;
      }
      text.append(PostgresText.of(sources.get(i).type(), value)).append(literals.get(i + 1));
    }
    return ByteSlice.of(text.toString());
  }
}
