package io.walhouse.source.capture;

import static io.walhouse.source.capture.IncompleteRow.CURRENT_VALUE;
import static io.walhouse.source.capture.IncompleteRow.MISSING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Verbatim;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.value.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides how a change gets the values that its tuples lack.
 *
 * <p>Generated values are computed from the operands in the WAL. If more is missing, the whole row
 * is read again, since the current large value together with the change's small ones may make a row
 * that never existed. The change then also carries the row as it was logged.
 */
final class MissingValues {
  private final CapturedTable captured;
  private final RelationColumns fields;
  private final @Nullable Tuple before;
  private final @Nullable Tuple after;
  private final List<IncompleteRow> found = new ArrayList<>();

  MissingValues(
      CapturedTable captured,
      RelationColumns fields,
      @Nullable Tuple before,
      @Nullable Tuple after) {
    this.captured = captured;
    this.fields = fields;
    this.before = before;
    this.after = after;
  }

  /**
   * {@code previous} is the old row of an insert that is half of a key change. A {@code doubtful}
   * row is read again even if it lacks nothing.
   */
  void add(
      Change change,
      @Nullable Object @Nullable [] previous,
      boolean doubtful,
      RecordBuffer recordBuffer) {
    @Nullable Object[] old = change.before();
    @Nullable Object[] row = change.after();
    Change whole = change;
    if (row != null && !captured.isKeyless() && (doubtful || !isComputable(row))) {
      @Nullable Object[] logged = logged(row);
      whole =
          new Change(
              change.shape(),
              change.op(),
              change.commit(),
              change.ordinal(),
              change.op() == Op.INSERT ? previous : old,
              row,
              logged);
      evaluate(whole, logged, requireNonNull(after));
      found.add(new IncompleteRow(IncompleteRow.Subject.wholeRows(captured), whole, row, key()));
    } else if (row != null) {
      evaluate(whole, row, requireNonNull(after));
    }
    if (old != null && old != row) {
      evaluate(whole, old, requireNonNull(before));
    }
    if (row != null) {
      List<String> key = keyTexts();
      found.forEach(incomplete -> incomplete.key = key);
    }
    recordBuffer.add(captured, whole, found);
  }

  private boolean isComputable(@Nullable Object[] row) {
    return IntStream.range(0, row.length)
        .filter(column -> row[column] == MISSING)
        .mapToObj(captured.columns()::get)
        .allMatch(
            column ->
                column.isComputable()
                    && captured.operands(column).stream().allMatch(this::isLogged));
  }

  private @Nullable Object[] logged(@Nullable Object[] row) {
    @Nullable Object[] logged = row.clone();
    for (int column = 0; column < row.length; column++) {
      if (row[column] == MISSING) {
        logged[column] = logged(column);
      }
    }
    return logged;
  }

  private @Nullable Object logged(int index) {
    Attribute column = captured.columns().get(index);
    int field = fields.named(column);
    if (isUntouched(column)) {
      return Verbatim.UNTOUCHED;
    }
    if (column.isGenerated()) {
      List<Attribute> operands = captured.operands(column);
      if (field != RelationColumns.LACKING
          && !operands.isEmpty()
          && operands.stream().allMatch(this::isUntouched)) {
        return Verbatim.UNTOUCHED;
      }
      if (operands.stream().anyMatch(this::isUntouched)) {
        captured.reportInexactHistory(column);
      }
      return column.isComputable()
              && operands.stream().allMatch(operand -> isLogged(operand) || isReplicated(operand))
          ? MISSING
          : CURRENT_VALUE;
    }
    if (field == RelationColumns.LACKING) {
      return CURRENT_VALUE;
    }
    String text =
        field == RelationColumns.ABSENT ? column.fill() : text(requireNonNull(after), field);
    try {
      return text == null ? null : captured.decode(index, Tuple.of(text.getBytes(UTF_8)), 0);
    } catch (ActionableException ofAnotherType) {
      return CURRENT_VALUE;
    }
  }

  private void evaluate(Change change, @Nullable Object[] row, Tuple tuple) {
    IntStream.range(0, row.length)
        .filter(column -> row[column] == MISSING)
        .boxed()
        .collect(
            Collectors.groupingBy(
                column ->
                    tuple != before
                        && !captured.operands(captured.columns().get(column)).stream()
                            .allMatch(this::isLogged)))
        .forEach(
            (readsTable, columns) -> {
              var subject = new IncompleteRow.Subject(captured, columns, readsTable);
              found.add(
                  new IncompleteRow(
                      subject,
                      change,
                      row,
                      subject.operands().stream().map(one -> operand(one, tuple)).toList()));
            });
  }

  /** SQL for an operand. One that the update left untouched is read as it is now. */
  private String operand(Attribute column, Tuple tuple) {
    int field = fields.of(column);
    if (tuple == before || isLogged(column)) {
      return column.literal(field < 0 ? null : text(tuple, field));
    }
    return !isReplicated(column)
        ? column.literal(null)
        : "(SELECT %s FROM %s WHERE (%s) = (%s))"
            .formatted(
                PostgresSql.name(column.name()),
                captured.table().from(),
                PostgresSql.names(captured.table().key()),
                String.join(", ", key()));
  }

  private List<String> key() {
    List<String> texts = keyTexts();
    List<Attribute> columns = captured.keyColumns();
    return IntStream.range(0, texts.size())
        .mapToObj(i -> columns.get(i).literal(texts.get(i)))
        .toList();
  }

  private List<String> keyTexts() {
    return captured.keyColumns().stream()
        .map(
            column ->
                column.isSystem()
                    ? String.valueOf(fields.relation())
                    : requireNonNullElse(text(requireNonNull(after), fields.of(column)), ""))
        .toList();
  }

  private boolean isReplicated(Attribute column) {
    return captured.columns().contains(column);
  }

  private boolean isLogged(Attribute column) {
    return fields.of(column) != RelationColumns.LACKING && !isUntouched(column);
  }

  /** An old key has nulls outside the key, and an unchanged value is never null. */
  private boolean isUntouched(Attribute column) {
    int field = fields.named(column);
    return field >= 0
        && requireNonNull(after).isUnchanged(field)
        && (before == null || !before.hasValue(field));
  }

  private @Nullable String text(Tuple tuple, int field) {
    return (tuple.isUnchanged(field) && before != null ? before : tuple).text(field);
  }
}
