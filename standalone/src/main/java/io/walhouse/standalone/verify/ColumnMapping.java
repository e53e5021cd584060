package io.walhouse.standalone.verify;

import io.walhouse.contract.Origin;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Type;
import io.walhouse.sink.table.Layout;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.Rules;
import io.walhouse.transforms.Expression;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An entry without a script. Templates are filled with the text that Postgres rendered. */
final class ColumnMapping implements Mapping {
  private static final Pattern MONEY = Pattern.compile("\"?(-?)\\$([\\d,]+)\\.(\\d\\d)\"?");

  private final Capture capture;
  private final Shape shape;
  private final List<Expression> expressions;
  private final Map<String, UnaryOperator<String>> conversions = new HashMap<>();
  private final List<Function<String[], String>> values;
  private final List<String> notes = new ArrayList<>();

  ColumnMapping(Capture capture, Rules rules, Shape shape, List<Expression> expressions) {
    this.capture = capture;
    this.shape = shape;
    this.expressions = expressions;
    capture.columns().forEach(column -> findConversion(column, rules));
    values = expressions.stream().map(this::value).toList();
  }

  /** For a pipeline without a mapper. */
  static ColumnMapping unmapped(Capture capture, Rules rules) {
    return new ColumnMapping(
        capture,
        rules,
        capture.shape(),
        capture.columns().stream()
            .<Expression>map(column -> new Expression.Reference(column.name()))
            .toList());
  }

  private void findConversion(Attribute column, Rules rules) {
    Origin origin = capture.shape().origin();
    Stream.of(origin.table(), origin.alias())
        .filter(Objects::nonNull)
        .map(table -> rules.mask(table, column.name(), column.modifier() - 4))
        .filter(Objects::nonNull)
        .findFirst()
        .ifPresent(
            mask -> {
              conversions.put(column.name(), text -> Texts.raw(mask.apply(Texts.readable(text))));
              notes.add("Column " + column.name() + " is compared through its mask.");
            });
    if (column.type().money()) {
      // The C locale always shows two decimals. The database's own says where the point belongs.
      int scale = column.type().type().scale();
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

  private Function<String[], String> value(Expression expression) {
    if (expression instanceof Expression.Constant constant) {
      String text = Texts.raw(PostgresText.of(Type.of(constant.kind()), constant.value()));
      return row -> text;
    }
    List<Function<String[], String>> inputs =
        expression.columns().stream().map(this::input).toList();
    if (!(expression instanceof Expression.Template template)) {
      return inputs.get(0);
    }
    List<String> literals = template.literals().stream().map(Texts::raw).toList();
    return row -> {
      StringBuilder text = new StringBuilder(literals.get(0));
      for (int i = 0; i < inputs.size(); i++) {
        String value = inputs.get(i).apply(row);
        if (value.equals(Texts.NULL)) {
          return Texts.NULL;
        }
        text.append(value).append(literals.get(i + 1));
      }
      return text.toString();
    };
  }

  private Function<String[], String> input(String column) {
    int index = capture.shape().indexOf(column);
    UnaryOperator<String> conversion = conversions.get(column);
    if (index < 0) {
      return row -> Texts.NULL;
    }
    return conversion == null
        ? row -> row[index]
        : row -> row[index].equals(Texts.NULL) ? Texts.NULL : conversion.apply(row[index]);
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
  public @Nullable Attribute copied(int column) {
    Attribute source = referenced(column);
    return source == null || conversions.containsKey(source.name()) ? null : source;
  }

  /** Not so the operation, which a remap can read like a column. */
  @Override
  public boolean isDetermined(int column, Layout layout) {
    return expressions.get(column).columns().stream()
        .allMatch(name -> capture.shape().indexOf(name) >= 0);
  }

  @Override
  public char delimiter(int column) {
    Attribute source = referenced(column);
    return source == null ? ',' : source.type().delimiter();
  }

  @Override
  public List<String> notes() {
    return notes;
  }

  private @Nullable Attribute referenced(int column) {
    int index =
        expressions.get(column) instanceof Expression.Reference reference
            ? capture.shape().indexOf(reference.column())
            : -1;
    return index < 0 ? null : capture.columns().get(index);
  }
}
