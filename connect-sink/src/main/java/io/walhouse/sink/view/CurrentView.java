package io.walhouse.sink.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.layout.LiveRowsQuery;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** The view {@code <table>_current}. Its comment marks it as ours, and tells what it selects. */
public final class CurrentView {
  private static final String MARK = "walhouse view ";
  static final String FROZEN = MARK + "frozen";

  private final TableSource tableSource;

  public CurrentView(TableSource tableSource) {
    this.tableSource = tableSource;
  }

  /** The table's columns that the view shows, with the names that it gives them. */
  private Map<String, String> names() {
    ClickHouseTable table = tableSource.table();
    List<ColumnBinding> live =
        tableSource
            .states()
            .flatMap(source -> source.columns().stream())
            .map(binding -> binding.in(table))
            .filter(binding -> binding.live() && binding.column() != null)
            .toList();
    Map<String, String> own = new LinkedHashMap<>();
    Set<String> taken = live.stream().map(ColumnBinding::name).collect(toSet());
    live.stream()
        .filter(ColumnBinding::isShown)
        .forEach(
            binding ->
                own.putIfAbsent(
                    binding.column(),
                    binding.exactText()
                        ? TableDesign.exactTextOf(binding.name(), taken::contains)
                        : binding.name()));
    boolean sharedByDesign = table.design() != null && table.design().shared();
    if (tableSource.others().isEmpty() && !sharedByDesign) {
      return own;
    }
    // Every source must arrive at the same view, even one that has not heard of the others yet.
    Set<String> bound = live.stream().map(ColumnBinding::column).collect(toSet());
    Map<String, String> all = new LinkedHashMap<>();
    table.columns().stream()
        .map(ClickHouseTable.Column::name)
        .filter(
            column ->
                own.containsKey(column)
                    || (sharedByDesign
                        && !bound.contains(column)
                        && !TableDesign.RESERVED.contains(column)
                        && !column.startsWith(TableDesign.RETIRED_PREFIX)))
        .forEach(column -> all.put(column, own.getOrDefault(column, column)));
    return all;
  }

  private String select(ClickHouseTableName from, Map<String, String> names) {
    List<String> key =
        tableSource
            .states()
            .map(SourceState::keyColumns)
            .filter(columns -> !columns.isEmpty())
            .findFirst()
            .orElse(List.of());
    return new LiveRowsQuery(tableSource.table(), from, tableSource.metadata(), key)
        .select(names, "");
  }

  public static boolean isOurs(ClickHouseCatalog.Entry entry) {
    return entry.comment().startsWith(MARK);
  }

  static boolean isFrozen(ClickHouseCatalog.Entry entry) {
    return entry.comment().equals(FROZEN);
  }

  static ActionableException nameTaken(ClickHouseTableName table) {
    return new ActionableException(
        "%s needs the name %s for its view, and that name is taken.".formatted(table, table.view()),
        "Give one of the two another dest_table in the mapper. A new mapper needs the entry {\"source_table\": \"*\"} for all other tables.");
  }

  /** The statement that has the view read a clone of the table. Empty if no column is known. */
  Optional<String> freezing(ClickHouseTableName clone, DdlStatements ddl) {
    return Optional.of(names())
        .filter(names -> !names.isEmpty())
        .map(names -> ddl.view(tableSource.table().name().view(), select(clone, names), FROZEN));
  }

  /**
   * The statement that creates or replaces the view. Empty if the view is up to date, or if the
   * name belongs to something of the user's.
   */
  public Optional<String> creation(Optional<ClickHouseCatalog.Entry> existing, DdlStatements ddl) {
    ClickHouseTable table = tableSource.table();
    if (existing.isPresent() && !isOurs(existing.get())) {
      // A user may have replaced our view with one of their own.
      if (table.isOurs() && !existing.get().engine().equals("View")) {
        throw nameTaken(table.name());
      }
      return Optional.empty();
    }
    Map<String, String> names = names();
    String select = select(table.name(), names);
    // A view keeps the types that its columns had when it was created.
    String types =
        table.columns().stream()
            .filter(tableColumn -> names.containsKey(tableColumn.name()))
            .map(tableColumn -> tableColumn.type().toString())
            .collect(joining());
    String comment = MARK + UUID.nameUUIDFromBytes((select + types).getBytes(UTF_8));
    boolean stays =
        existing
            .filter(
                view ->
                    view.comment().equals(comment) || (isFrozen(view) && tableSource.isFrozen()))
            .isPresent();
    return stays || names.isEmpty()
        ? Optional.empty()
        : Optional.of(ddl.view(table.name().view(), select, comment));
  }
}
