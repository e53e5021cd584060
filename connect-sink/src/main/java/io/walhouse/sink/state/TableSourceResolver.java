package io.walhouse.sink.state;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.CatalogRows;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ColumnDefaults;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds which of a table's sources a shape is from, and whether a new one may join them. A source
 * is a table of one pipeline: the same name in another database is another source.
 */
public final class TableSourceResolver {
  private final ClickHouseClient server;
  private final SourcesTable sourcesTable;
  private final ClickHouseTable table;
  private final Shape shape;
  private final TableOrigin origin;
  private final boolean ordered;
  private final Map<String, SourceState> all;

  /** What the mapper calls this source, if it knows that the table is shared. */
  private final @Nullable String label;

  public TableSourceResolver(
      ClickHouseClient server,
      SourcesTable sourcesTable,
      CatalogRows rows,
      ClickHouseTable table,
      Shape shape,
      boolean ordered) {
    this.server = server;
    this.sourcesTable = sourcesTable;
    this.table = table;
    this.shape = shape;
    this.ordered = ordered;
    origin = shape.origin();
    all = new TreeMap<>(sourcesTable.of(table, rows));
    label = shape.route().sourceIn(server.database());
  }

  static String qualified(TableOrigin origin, String label) {
    return origin.server() + "/" + label;
  }

  /**
   * Throws an {@link ActionableException} if the table belongs to a source that this one may not
   * join.
   */
  public TableSource tableSource() {
    String source = ordered ? ownKey().orElseGet(this::newKey) : plainKey(isSharedByDesign());
    Map<String, SourceState> others = new TreeMap<>(all);
    SourceState stored = others.remove(source);
    if (!table.isOurs() && !source.isEmpty()) {
      // A state from before the mapper gave the table a second source.
      others.computeIfPresent(
          "", (key, sole) -> sole.isOfPipeline(origin) && label != null ? null : sole);
    }
    SourceState state =
        stored != null ? stored : SourceState.fresh(table.name(), shape, inheritedSince());
    TableSource tableSource =
        new TableSource(
            table, source, state.withConstants(constants(state)), stored != null, others);
    // Several topics of another source may be sent to one table on purpose.
    if (!state.isOf(origin) && (ordered || shape.route().table() == null)) {
      throw taken(state, "Give one of them another dest_table in the mapper.");
    }
    if (ordered && stored == null) {
      others.values().stream()
          .filter(other -> !other.isOfPipeline(origin))
          .forEach(other -> admit(tableSource, other));
      if (tableSource.constants().isEmpty()
          && server.exists("SELECT 1 FROM " + table.name().quoted())) {
        sourcesTable.ofOtherSinks(table).stream()
            .filter(other -> !other.isOfPipeline(origin))
            .findFirst()
            .ifPresent(
                other -> {
                  throw new ActionableException(
                      "%s gets %s through a sink with another database, which this one cannot agree with."
                          .formatted(table.name(), describe(other.origin())),
                      "Give both sinks the same database in their address, or give %s another dest_table in the mapper."
                          .formatted(origin.table()));
                });
      }
    }
    return tableSource;
  }

  /** The state as it is stored. */
  public @Nullable SourceState stored(TableSource tableSource) {
    return all.get(tableSource.source());
  }

  /**
   * The key that our table's only source gets once the table is shared. Null unless it must become
   * so.
   */
  public @Nullable String soleSourceOnceShared(TableSource tableSource) {
    if (!table.isOurs()
        || isSharedByDesign()
        || (tableSource.source().isEmpty() && label == null)) {
      return null;
    }
    SourceState sole = all.get("");
    if (sole == null || tableSource.source().isEmpty()) {
      return tableSource.source().isEmpty()
          ? qualifiedIfNeeded(plainKey(true))
          : tableSource.source();
    }
    String name = sole.origin().table().toString();
    return sole.isOfPipeline(origin) && !isListed(origin) ? name : qualified(sole.origin(), name);
  }

  private Optional<String> ownKey() {
    String plain = plainKey(true);
    Stream<String> named =
        Stream.of(plain, qualified(origin, plain))
            .filter(
                key -> all.containsKey(key) && requireNonNull(all.get(key)).isOfPipeline(origin));
    Stream<String> unnamed =
        all.entrySet().stream()
            .filter(state -> state.getValue().isOf(origin))
            .filter(
                state ->
                    label == null
                        ? state.getValue().route().sourceIn(server.database()) == null
                        : table.isOurs() && state.getKey().isEmpty())
            .map(Map.Entry::getKey);
    return (label == null ? Stream.concat(unnamed, named) : Stream.concat(named, unnamed))
        .findFirst();
  }

  private String newKey() {
    boolean labelled =
        isSharedByDesign()
            || hasOtherPipelines()
            || (isListed(origin) && MetadataColumns.isText(table.column(TableDesign.SOURCE)));
    return qualifiedIfNeeded(plainKey(labelled));
  }

  private String plainKey(boolean labelled) {
    return label != null ? label : labelled ? origin.table().toString() : "";
  }

  private String qualifiedIfNeeded(String key) {
    return !key.isEmpty() && (hasOtherPipelines() || isListed(origin))
        ? qualified(origin, key)
        : key;
  }

  private boolean isSharedByDesign() {
    return table.design() != null && table.design().shared();
  }

  private boolean hasOtherPipelines() {
    return all.values().stream().anyMatch(state -> !state.isOfPipeline(origin));
  }

  private boolean isListed(TableOrigin any) {
    return server.sharedSources().size() > 1 && server.sharedSources().contains(any.server());
  }

  /** Throws unless this source may share the table with one of another pipeline. */
  private void admit(TableSource tableSource, SourceState other) {
    boolean replaces = tableSource.metadata().mode() == TableMode.CURRENT;
    if (tableSource.differs(other, tableColumn -> tableColumn.sorts() || !replaces)) {
      return;
    }
    ClickHouseTable.Column source = table.column(TableDesign.SOURCE);
    if (!table.isOurs() && replaces && (source == null || !source.sorts())) {
      throw taken(
          other,
          "To share it, sort it by a String column _source, or by a column that each mapper fills with a constant of its own. Or give one of them another dest_table in the mapper.");
    }
    PlannedSource.of(shape)
        .fixToJoin(PlannedSource.of(other), server.sharedSources())
        .ifPresent(
            fix -> {
              throw taken(other, fix);
            });
  }

  private ActionableException taken(SourceState owner, String fix) {
    return new ActionableException(
        "Both %s and %s would be written to %s."
            .formatted(describe(owner.origin()), describe(origin), table.name()),
        fix + " If the second replaces the first, run " + sourcesTable.forgetting(table) + ".");
  }

  private static String describe(TableOrigin origin) {
    return origin.table() + " (" + origin.server() + ", database " + origin.database() + ")";
  }

  /**
   * The values of each constant column, the present one first. Rows with an earlier value belong to
   * this source until a backfill has swept them.
   */
  private Map<String, List<String>> constants(SourceState state) {
    if (table.isOurs() || shape.columns().isEmpty()) {
      return state.constants();
    }
    Map<String, List<String>> constants = new TreeMap<>();
    for (Column column : shape.columns()) {
      ClickHouseTable.Column tableColumn = table.column(column.name());
      if (column.tie() == Column.Tie.CONSTANT
          && tableColumn != null
          && ordered
          && !tableColumn.type().isCollection()
          && !tableColumn.type().is("JSON")) {
        constants.put(
            tableColumn.name(),
            Stream.concat(
                    Stream.of(ColumnDefaults.value(column, tableColumn.type())),
                    state.constants().getOrDefault(tableColumn.name(), List.of()).stream())
                .distinct()
                .toList());
      }
    }
    return constants;
  }

  private long inheritedSince() {
    boolean inherited =
        !table.isOurs()
            && table.engine().name().endsWith("MergeTree")
            && server.exists("SELECT 1 FROM " + table.name().quoted());
    return inherited ? Long.parseLong(server.query("SELECT toUInt32(now())").get(0).get(0)) : 0;
  }
}
