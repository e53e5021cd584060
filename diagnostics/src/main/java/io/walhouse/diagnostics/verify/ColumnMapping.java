package io.walhouse.diagnostics.verify;

import io.walhouse.contract.DataType;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Shape;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.source.reader.ByteStrings;
import io.walhouse.source.reader.SourceColumn;
import io.walhouse.source.reader.SourceTable;
import io.walhouse.transforms.RemapExpression;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A mapper entry without a script. Templates are filled with the text that Postgres rendered. */
final class ColumnMapping implements RowMapping {
  private static final Pattern MONEY = Pattern.compile("\"?(-?)\\$([\\d,]+)\\.(\\d\\d)\"?");

  private final SourceTable table;
  private final Shape shape;
  private final List<RemapExpression> expressions;
  private final Map<String, UnaryOperator<String>> conversions = new HashMap<>();
  private final List<Function<String[], String>> values;
  private final List<String> notes = new ArrayList<>();

  ColumnMapping(SourceTable table, Shape shape, List<RemapExpression> expressions) {
    this.table = table;
    this.shape = shape;
    this.expressions = expressions;
    table.columns().forEach(this::findConversion);
    values = expressions.stream().map(this::value).toList();
  }

  /** For a pipeline without a mapper. */
  static ColumnMapping unmapped(SourceTable table) {
    return new ColumnMapping(
        table,
        table.shape(),
        table.columns().stream()
            .<RemapExpression>map(column -> new RemapExpression.Reference(column.name()))
            .toList());
  }

  private void findConversion(SourceColumn column) {
    UnaryOperator<String> mask = column.mask();
    if (mask != null) {
      conversions.put(
          column.name(), text -> ByteStrings.raw(mask.apply(ByteStrings.readable(text))));
      notes.add("Column " + column.name() + " is compared through its mask.");
    }
    if (column.money()) {
      // The C locale always shows two decimals. The database's own says where the point belongs.
      int scale = column.type().scale();
      conversions.put(
          column.name(),
          text ->
              MONEY
                  .matcher(text)
                  .replaceAll(
                      money ->
                          new BigDecimal(
                                  new BigInteger(
                                      money.group(1)
                                          + money.group(2).replace(",", "")
                                          + money.group(3)),
                                  scale)
                              .toPlainString()));
    }
  }

  private Function<String[], String> value(RemapExpression expression) {
    if (expression instanceof RemapExpression.Constant constant) {
      String text =
          ByteStrings.raw(PostgresText.of(DataType.of(constant.kind()), constant.value()));
      return row -> text;
    }
    List<Function<String[], String>> inputs =
        expression.columns().stream().map(this::input).toList();
    if (!(expression instanceof RemapExpression.Template template)) {
      return inputs.get(0);
    }
    List<String> literals = template.literals().stream().map(ByteStrings::raw).toList();
    return row -> {
      StringBuilder text = new StringBuilder(literals.get(0));
      for (int i = 0; i < inputs.size(); i++) {
        String value = inputs.get(i).apply(row);
        if (value.equals(ByteStrings.NULL)) {
          return ByteStrings.NULL;
        }
        text.append(value).append(literals.get(i + 1));
      }
      return text.toString();
    };
  }

  private Function<String[], String> input(String column) {
    int index = table.shape().indexOf(column);
    UnaryOperator<String> conversion = conversions.get(column);
    if (index < 0) {
      return row -> ByteStrings.NULL;
    }
    return conversion == null
        ? row -> row[index]
        : row ->
            row[index].equals(ByteStrings.NULL) ? ByteStrings.NULL : conversion.apply(row[index]);
  }

  @Override
  public Shape shape() {
    return shape;
  }

  @Override
  public void map(String[] source, Consumer<String[]> rows) {
    String[] row = new String[values.size()];
    for (int i = 0; i < row.length; i++) {
      row[i] = values.get(i).apply(source);
    }
    rows.accept(row);
  }

  @Override
  public @Nullable SourceColumn copied(int column) {
    SourceColumn source = referenced(column);
    return source == null || conversions.containsKey(source.name()) ? null : source;
  }

  /** False for a remap that reads the operation, which is not part of the row. */
  @Override
  public boolean isDetermined(int column, TableLayout layout) {
    return expressions.get(column).columns().stream()
        .allMatch(name -> table.shape().indexOf(name) >= 0);
  }

  @Override
  public char delimiter(int column) {
    SourceColumn source = referenced(column);
    return source == null ? ',' : source.delimiter();
  }

  @Override
  public List<String> notes() {
    return notes;
  }

  private @Nullable SourceColumn referenced(int column) {
    int index =
        expressions.get(column) instanceof RemapExpression.Reference reference
            ? table.shape().indexOf(reference.column())
            : -1;
    return index < 0 ? null : table.columns().get(index);
  }
}
