package io.walhouse.transforms;

import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.runtime.BoundedCache;
import io.walhouse.transforms.ScriptValues.Typed;
import io.walhouse.transforms.script.RoutedRow;
import io.walhouse.transforms.script.RowChange;
import io.walhouse.transforms.script.RowChange.Operation;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hands each row to a script, and gives the rows that come back a shape. */
final class ScriptPlan implements EntryPlan {
  private final TableMatch match;
  private final MapperEntry entry;
  private final Script script;
  private final Shape input;
  private final Shape control;
  private final BoundedCache<Layout, Shape> shapes = BoundedCache.byEquality();

  private record Layout(String destination, List<Column> columns, List<String> key) {}

  ScriptPlan(TableMatch match, Script script, Shape input) {
    this.match = match;
    entry = match.entry();
    this.script = script;
    this.input = input;
    // The source's columns are not passed on, since the script may hide them.
    control = input.mapped(List.of(), List.of(), RowIdentity.NONE, match.route(null));
  }

  @Override
  public Shape shape() {
    return control;
  }

  @Override
  public void checkHistory() {
    if (entry.keepsHistory() && !input.omissibleColumns().isEmpty()) {
      throw entry.needsWholeRows(input, "a script makes its rows");
    }
  }

  @Override
  public List<Change> map(Change change) {
    @Nullable Object[] logged = change.logged();
    if (change.op() == Op.INCLUDED) {
      return List.of();
    }
    if (logged != null
        && entry.keepsHistory()
        && !Arrays.asList(logged).contains(Verbatim.UNTOUCHED)) {
      return route(change.asLogged(logged));
    }
    return change.op() == Op.SUPERSEDED ? List.of() : route(change);
  }

  private List<Change> route(Change change) {
    if (!change.op().isRow()) {
      return List.of(Change.control(control, change.op(), change.commit(), change.ordinal()));
    }
    RowChange given =
        new RowChange(
            Operation.valueOf(change.op().name()),
            input.origin().table().schema(),
            input.origin().table().name(),
            byName(change.row()),
            byName(change.op() == Op.UPDATE ? change.before() : null),
            input.key());
    return script.run(given).stream().map(row -> toChange(row, change)).toList();
  }

  private Map<String, @Nullable Object> byName(@Nullable Object @Nullable [] row) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (int i = 0; row != null && i < row.length; i++) {
      Column column = input.columns().get(i);
      values.put(column.name(), ScriptValues.toJava(column.type(), row[i]));
    }
    return values;
  }

  private Change toChange(RoutedRow row, Change cause) {
    List<Column> columns = new ArrayList<>();
    List<Object> values = new ArrayList<>();
    row.values()
        .forEach(
            (name, value) -> {
              Typed typed = typed(name, value);
              if (typed != null) {
                boolean nullable = !row.key().contains(name);
                columns.add(new Column(name, typed.type(), nullable, 0, entry.types().get(name)));
                values.add(typed.value());
              }
            });
    Shape shape = shapes.get(new Layout(row.destination(), columns, row.key()), this::shapeOf);
    return row.delete() || cause.op() == Op.DELETE
        ? new Change(shape, Op.DELETE, cause.commit(), cause.ordinal(), values.toArray(), null)
        : new Change(shape, cause.op(), cause.commit(), cause.ordinal(), null, values.toArray());
  }

  private @Nullable Typed typed(String column, @Nullable Object value) {
    try {
      return ScriptValues.fromJava(value);
    } catch (IllegalArgumentException | UncheckedIOException e) {
      throw script
          .location()
          .problem(
              script.name() + " returned a value for \"" + column + "\" that no column can hold",
              "Return a string, number, boolean, UUID, byte[], java.time value, or a list of one.",
              e);
    }
  }

  private Shape shapeOf(Layout layout) {
    Shape shape =
        input.mapped(
            layout.columns(),
            layout.key(),
            layout.key().isEmpty() ? RowIdentity.NONE : RowIdentity.KEY,
            match.route(MapperTableName.parse(layout.destination(), script.location())));
    for (String column : layout.key()) {
      if (shape.indexOf(column) < 0) {
        throw script
            .location()
            .problem(
                script.name() + " returned a row with no value for its key \"" + column + "\"",
                "Build the key from the source's key: a delete may hold nothing else.");
      }
    }
    return shape;
  }
}
