package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static io.walhouse.sink.client.Sql.quote;
import static io.walhouse.sink.client.Sql.quoteAll;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Sql;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The table in which a copy's rows wait, for a destination to which each of them would add a row.
 * At the copy's end, {@link CopyMerge} adds those that differ. Its columns are named by the
 * source's ids, so a rename or a drop needs no change here.
 */
public final class CopyStage {
  /** Equal for the rows of one key. Without a key, equal only for a row that is sent twice. */
  static final String KEY = "_key";

  private final ClickHouse server;
  private final Claim claim;
  private final Target name;

  CopyStage(ClickHouse server, Claim claim) {
    this.server = server;
    this.claim = claim;
    name = claim.companion("copy");
  }

  static boolean serves(Claim claim) {
    Storage storage = claim.storage();
    boolean accumulates =
        storage.mode() == Mode.LOG
            || (storage.mode() == Mode.DELTAS && claim.state().route().keepDeleted());
    return accumulates && storage.sequence() != null && !claim.mixesSources();
  }

  public static String column(String name, int id) {
    return id != 0 ? "c" + id : "n" + Sql.digest(name);
  }

  static String column(Binding binding) {
    return column(binding.name(), binding.id());
  }

  /** Creates the table or gives it the layout's columns, and returns its name. */
  public static Target fit(ClickHouse server, Layout layout) {
    CopyStage stage = new CopyStage(server, layout.claim());
    stage.fit();
    return stage.name;
  }

  Target name() {
    return name;
  }

  boolean exists() {
    return new Catalog(server).entry(name).isPresent();
  }

  void fit() {
    Map<String, ColumnType> columns = new LinkedHashMap<>();
    claim
        .state()
        .filling(claim.table())
        .forEach(
            binding ->
                columns.put(
                    column(binding),
                    requireNonNull(claim.table().column(binding.column())).type()));
    Table existing = new Catalog(server).table(name).orElse(null);
    if (existing == null) {
      create(columns);
      return;
    }
    List<String> commands = new ArrayList<>();
    columns.forEach(
        (column, type) -> {
          Table.Slot slot = existing.column(column);
          if (slot == null || !slot.type().equals(type)) {
            commands.add(
                (slot == null ? "ADD" : "MODIFY") + " COLUMN " + quote(column) + " " + type);
          }
        });
    new Ddl(server).alter(existing, commands).forEach(server::execute);
  }

  /** A source with a key gives all rows of a chunk one version, with the ordinal 0. */
  private void create(Map<String, ColumnType> columns) {
    List<String> key = keyColumns();
    String identity =
        key.isEmpty()
            ? "_version, _sign, if(bitAnd(toUInt64(_version), 0xFFFFFFFFFF) = 0, rand64(), 0)"
            : quoteAll(key);
    server.execute(
        "CREATE TABLE IF NOT EXISTS %s%s (%s, _version UInt128, _sign Int8, %s FixedString(16) DEFAULT %s) ENGINE = %s ORDER BY %s SETTINGS %s COMMENT %s"
            .formatted(
                name.quoted(),
                server.onCluster(),
                columns.entrySet().stream()
                    .map(column -> quote(column.getKey()) + " " + column.getValue())
                    .collect(joining(", ")),
                KEY,
                Sql.hash(identity),
                server.engineForState("ReplacingMergeTree", "_version"),
                KEY,
                Durability.SETTINGS,
                literal(
                    "A copy of "
                        + claim.state().origin().table()
                        + " on its way to "
                        + claim.table().name())));
  }

  /** In the order of {@link SourceState#keyColumns}. */
  private List<String> keyColumns() {
    List<Binding> bindings = claim.state().filling(claim.table());
    return claim.state().keyColumns().stream()
        .flatMap(column -> bindings.stream().filter(binding -> column.equals(binding.column())))
        .map(CopyStage::column)
        .toList();
  }

  void drop() {
    server.execute(new Ddl(server).drop(name));
  }
}
