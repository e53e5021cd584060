package io.walhouse.transforms;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.contract.config.NameSuggestions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies, leaves out or remaps the columns of a shape, as an entry without a script says. */
final class ColumnPlan implements EntryPlan {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnPlan.class);

  /** A column that a remap may read from any change: Debezium's code for the operation. */
  static final Column OP = Column.of("__op", DataType.of(ValueKind.TEXT), false);

  private final MapperEntry entry;
  private final Shape source;
  private final OutputColumn[] outputs;
  private final Shape shape;
  private final boolean sameRows;
  private final boolean readsOp;

  ColumnPlan(MapperEntry entry, Route route, Shape source) {
    this.entry = entry;
    this.source = source;
    readsOp =
        entry.remap() != null
            && source.indexOf(OP.name()) < 0
            && entry.remap().values().stream()
                .anyMatch(value -> value.columns().contains(OP.name()));
    Shape input = readsOp ? withOp(source) : source;
    List<String> available = names(input.columns());
    Map<String, RemapExpression> expressions = expressions(entry, input);
    outputs =
        expressions.entrySet().stream()
            .filter(column -> available.containsAll(column.getValue().columns()))
            .map(column -> new OutputColumn(column.getKey(), column.getValue(), input, entry))
            .toArray(OutputColumn[]::new);
    List<Column> columns = Stream.of(outputs).map(OutputColumn::column).toList();
    List<String> dropped = droppedInputs(entry, source);

    // Schemaless records may lack any column, so a name counts as wrong only if none of the names
    // is there.
    try {
      check(
          entry,
          expressions,
          Stream.concat(available.stream(), dropped.stream()).toList(),
          input.origin().table().toString());
    } catch (ActionableException unknownColumn) {
      if (!mayLackColumns(source) || (readsNothing(expressions, source) && !isKeyOnly(source))) {
        throw unknownColumn;
      }
      if (!isKeyOnly(source)) {
        LOG.warn("{} Such records are mapped without it.", unknownColumn.what());
      }
    }

    List<String> key = followKey(input);
    boolean keyLost = key.isEmpty() && !input.key().isEmpty();
    shape =
        input.mapped(
            columns,
            key,
            keyLost ? RowIdentity.NONE : input.identity(),
            dropped.isEmpty() ? route : route.with(problem(dropped)));
    sameRows = entry.remap() == null && outputs.length == available.size();
  }

  /** The columns that the entry still needs, although Postgres has dropped them. */
  private static List<String> droppedInputs(MapperEntry entry, Shape source) {
    Stream<String> needed =
        entry.remap() == null
            ? entry.orderBy().stream()
            : entry.remap().values().stream().flatMap(value -> value.columns().stream());
    return needed.filter(new FormerColumns(source)::wasDropped).distinct().toList();
  }

  private Route.Problem problem(List<String> dropped) {
    String what =
        "%s needs %s of %s, which Postgres has dropped."
            .formatted(
                entry.location().description(),
                dropped.stream()
                    .collect(
                        Collectors.joining(
                            "\", \"", dropped.size() == 1 ? "column \"" : "columns \"", "\"")),
                source.origin().table());
    return new Route.Problem(
        what,
        entry.remap() == null
            ? "Remove it from order_by in that entry of the mapper."
            : "Remove what reads it from remap in that entry of the mapper, and from its types and order_by.");
  }

  @Override
  public Shape shape() {
    return shape;
  }

  List<RemapExpression> expressions() {
    return Stream.of(outputs).map(OutputColumn::expression).toList();
  }

  @Override
  public void checkHistory() {
    List<String> large =
        source.omissibleColumns().stream().map(Column::name).filter(entry::reads).toList();
    if (!entry.keepsHistory() || large.isEmpty()) {
      return;
    }
    if (shape.key().isEmpty()) {
      throw entry.needsWholeRows(source, "it leaves out the key");
    }
    for (OutputColumn output : outputs) {
      if (output.mixes(large::contains)) {
        throw entry.needsWholeRows(source, output.column().name() + " is made of several columns");
      }
    }
  }

  @Override
  public List<Change> map(Change change) {
    Op op = change.op();
    Op done = change.loggedOp();
    @Nullable Object[] logged = usableLogged(change);
    if (op == Op.SUPERSEDED && logged == null) {
      return List.of();
    }
    return List.of(
        new Change(
            shape,
            op,
            change.commit(),
            change.ordinal(),
            map(change.before(), done),
            map(change.after(), done),
            map(logged, done)));
  }

  /** Also for an entry that keeps no history, since its destination may be a log of the user's. */
  private @Nullable Object @Nullable [] usableLogged(Change change) {
    @Nullable Object[] logged = change.logged();
    if (logged == null) {
      return null;
    }
    Predicate<String> untouched =
        name ->
            source.indexOf(name) >= 0 && Verbatim.UNTOUCHED.equals(logged[source.indexOf(name)]);
    return Stream.of(outputs).anyMatch(output -> output.mixes(untouched)) ? null : logged;
  }

  private @Nullable Object @Nullable [] map(@Nullable Object @Nullable [] row, Op op) {
    if (row == null || sameRows) {
      return row;
    }
    @Nullable Object[] values = row;
    if (readsOp) {
      values = Arrays.copyOf(row, row.length + 1);
      values[row.length] = ByteSlice.of(op.code());
    }
    @Nullable Object[] mapped = new Object[outputs.length];
    for (int i = 0; i < mapped.length; i++) {
      mapped[i] = outputs[i].valueOf(values);
    }
    return mapped;
  }

  /** Adds the operation as a column. Equal rows then no longer cancel out. */
  private static Shape withOp(Shape source) {
    return source.mapped(
        Stream.concat(source.columns().stream(), Stream.of(OP)).toList(),
        source.key(),
        source.key().isEmpty() ? RowIdentity.NONE : source.identity(),
        source.route());
  }

  /** A system column completes the key, so no entry needs to name it. */
  private static Map<String, RemapExpression> expressions(MapperEntry entry, Shape input) {
    Map<String, RemapExpression> expressions =
        new LinkedHashMap<>(requireNonNullElse(entry.remap(), Map.of()));
    input.columns().stream()
        .filter(column -> entry.remap() == null || column.isSystem())
        .forEach(
            column ->
                expressions.putIfAbsent(
                    column.name(), new RemapExpression.Reference(column.name())));
    entry.exclude().forEach(expressions::remove);
    return expressions;
  }

  /** Empty when the outputs no longer tell the rows apart. */
  private List<String> followKey(Shape input) {
    Map<Boolean, List<String>> bySystem =
        input.key().stream()
            .collect(
                Collectors.partitioningBy(
                    name -> input.columns().get(input.indexOf(name)).isSystem()));
    List<String> own = follow(requireNonNull(bySystem.get(false)));
    List<String> system = requireNonNull(bySystem.get(true));
    return own.isEmpty() || !follow(system).equals(system)
        ? List.of()
        : Stream.concat(own.stream(), system.stream()).toList();
  }

  private List<String> follow(List<String> key) {
    List<String> followed = new ArrayList<>();
    for (String source : key) {
      Stream.of(outputs)
          .filter(output -> output.copies(source))
          .findFirst()
          .ifPresent(output -> followed.add(output.column().name()));
    }
    return followed.size() == key.size()
        ? followed
        : Stream.of(outputs)
            .filter(output -> output.spells(key))
            .limit(1)
            .map(output -> output.column().name())
            .toList();
  }

  /** Only a Postgres table, or a keyed record with a schema, lists every column each time. */
  private static boolean mayLackColumns(Shape input) {
    // The last event of a renamed or dropped table has none at all.
    if (input.columns().isEmpty()) {
      return true;
    }
    return input.origin().id() == 0
        && (input.identity() == RowIdentity.NONE
            || isKeyOnly(input)
            || input.columns().stream()
                .anyMatch(column -> column.type().kind() == ValueKind.UNTYPED));
  }

  /** As the shape of a tombstone is, or of a truncate without a schema. */
  private static boolean isKeyOnly(Shape input) {
    return input.columns().size() == input.key().size();
  }

  private static boolean readsNothing(Map<String, RemapExpression> expressions, Shape source) {
    return expressions.values().stream()
        .flatMap(expression -> expression.columns().stream())
        .allMatch(column -> source.indexOf(column) < 0);
  }

  private static void check(
      MapperEntry entry,
      Map<String, RemapExpression> expressions,
      List<String> available,
      String table) {
    MapperLocation location = entry.location();
    require(entry.exclude(), available, table, location.inside("exclude"));
    expressions.forEach(
        (name, value) ->
            require(value.columns(), available, table, location.inside("remap, " + name)));
    if (expressions.isEmpty() && !available.isEmpty()) {
      throw location.problem("exclude leaves no column", "Keep one, or remove the entry.");
    }
    Collection<String> written = expressions.keySet();
    require(entry.types().keySet(), written, "the destination", location.inside("types"));
    require(
        entry.orderBy(),
        entry.remap() == null
            ? available.stream().filter(name -> !entry.exclude().contains(name)).toList()
            : written,
        "the destination",
        location.inside("order_by"));
  }

  private static void require(
      Collection<String> names, Collection<String> known, String table, MapperLocation location) {
    for (String name : names) {
      if (!known.contains(name)) {
        throw location.problem(
            table + " has no column \"" + name + "\"", NameSuggestions.suggest(name, known));
      }
    }
  }

  private static List<String> names(List<Column> columns) {
    return columns.stream().map(Column::name).toList();
  }
}
