package io.walhouse.sink.history;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.sink.catalog.ClickHouseCatalog;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.FsyncSettings;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.Placement;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds the rows of a backfill for a history table, where each of them would otherwise add a row.
 * When the backfill ends, {@link StagingMerge} adds those that differ. Its columns are named by the
 * source's column ids, so a rename or a drop needs no change here.
 */
public final class StagingTable {
  /** Equal for the rows of one key. Without a key, equal only for a row that is sent twice. */
  static final String KEY = "_key";

  private final ClickHouseClient server;
  private final TableSource tableSource;
  private final ClickHouseTableName name;

  public StagingTable(ClickHouseClient server, TableSource tableSource) {
    this.server = server;
    this.tableSource = tableSource;
    name = tableSource.companion("copy");
  }

  public static String column(String name, int id, boolean exactText) {
    return (id != 0 ? "c" + id : "n" + ClickHouseSql.digest(name)) + (exactText ? "_exact" : "");
  }

  static String column(ColumnBinding binding) {
    return column(binding.name(), binding.id(), binding.exactText());
  }

  /** Creates the table or gives it the layout's columns, and returns its name. */
  public static ClickHouseTableName fit(ClickHouseClient server, TableLayout layout) {
    StagingTable stage = new StagingTable(server, layout.tableSource());
    stage.fit();
    return stage.name;
  }

  public ClickHouseTableName name() {
    return name;
  }

  public boolean exists() {
    return new ClickHouseCatalog(server).entry(name).isPresent();
  }

  public void fit() {
    Map<String, ColumnType> columns = new LinkedHashMap<>();
    tableSource
        .state()
        .filling(tableSource.table())
        .forEach(
            binding ->
                columns.put(
                    column(binding),
                    requireNonNull(tableSource.table().column(binding.column())).type()));
    ClickHouseTable existing = new ClickHouseCatalog(server).table(name).orElse(null);
    if (existing == null) {
      create(columns);
      return;
    }
    List<String> commands = new ArrayList<>();
    columns.forEach(
        (column, type) -> {
          ClickHouseTable.Column tableColumn = existing.column(column);
          if (tableColumn == null || !tableColumn.type().equals(type)) {
            commands.add(
                (tableColumn == null ? "ADD" : "MODIFY") + " COLUMN " + quote(column) + " " + type);
          }
        });
    new DdlStatements(server).alter(existing, commands).forEach(server::execute);
  }

  /** A source with a key gives all rows of a chunk one version, with the ordinal 0. */
  private void create(Map<String, ColumnType> columns) {
    List<String> key = keyColumns();
    String identity =
        key.isEmpty()
            ? "_version, _sign, if(bitAnd(toUInt64(_version), 0xFFFFFFFFFF) = 0, rand64(), 0)"
            : quoteAll(key);
    Placement placement = server.placement(name.database());
    server.execute(
        "CREATE TABLE IF NOT EXISTS %s%s (%s, _version UInt128, _sign Int8, %s FixedString(16) DEFAULT %s) ENGINE = %s ORDER BY %s SETTINGS %s COMMENT %s"
            .formatted(
                name.quoted(),
                placement.onCluster(),
                columns.entrySet().stream()
                    .map(column -> quote(column.getKey()) + " " + column.getValue())
                    .collect(joining(", ")),
                KEY,
                ClickHouseSql.hash(identity),
                placement.engineForState("ReplacingMergeTree", "_version"),
                KEY,
                FsyncSettings.SETTINGS,
                literal(
                    "A copy of "
                        + tableSource.state().origin().table()
                        + " on its way to "
                        + tableSource.table().name())));
  }

  /** In the order of {@link SourceState#keyColumns}. */
  private List<String> keyColumns() {
    List<ColumnBinding> bindings = tableSource.state().filling(tableSource.table());
    return tableSource.state().keyColumns().stream()
        .flatMap(column -> bindings.stream().filter(binding -> column.equals(binding.column())))
        .map(StagingTable::column)
        .toList();
  }

  public void drop() {
    server.execute(new DdlStatements(server).drop(name));
  }
}
