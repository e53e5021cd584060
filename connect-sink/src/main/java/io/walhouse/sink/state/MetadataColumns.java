package io.walhouse.sink.state;

import static io.walhouse.sink.client.ClickHouseSql.quote;

import io.walhouse.contract.ActionableException;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table that hold facts about a change rather than the source's values. Each is
 * null when the table has none.
 *
 * @param sequence holds a whole {@link RowVersion}: the version column, or one that is hidden in a
 *     user's table
 */
public record MetadataColumns(
    TableMode mode,
    VersionKind versionKind,
    ClickHouseTable.@Nullable Column version,
    ClickHouseTable.@Nullable Column deleted,
    ClickHouseTable.@Nullable Column sign,
    ClickHouseTable.@Nullable Column op,
    ClickHouseTable.@Nullable Column source,
    ClickHouseTable.@Nullable Column sequence) {

  /** It is MATERIALIZED, so the user's SELECT * and INSERT do not see it. */
  public static final String HIDDEN_VERSION = "_walhouse_version";

  static MetadataColumns of(ClickHouseTable table, SourceState state, String label) {
    Set<String> filled = state.filled();
    Function<String, ClickHouseTable.@Nullable Column> spare =
        name -> {
          ClickHouseTable.Column column = table.column(name);
          return column != null && column.writable() && !filled.contains(name) ? column : null;
        };
    TableDesign design = table.design();
    if (design != null) {
      return new MetadataColumns(
          design.mode(),
          VersionKind.FULL,
          table.column(TableDesign.VERSION),
          table.column(TableDesign.DELETED),
          table.column(TableDesign.SIGN),
          table.column(TableDesign.OP),
          table.column(TableDesign.SOURCE),
          table.column(TableDesign.VERSION));
    }
    if (table.engine().name().contains("Collapsing")) {
      throw new ActionableException(
          "Walhouse cannot write to " + table.name() + ", a " + table.engine().name() + ".",
          "Use a ReplacingMergeTree, or drop the table to have Walhouse create one.");
    }
    boolean replacing = table.engine().name().equals("ReplacingMergeTree");
    List<String> names =
        replacing ? table.engine().arguments() : List.of(TableDesign.VERSION, TableDesign.DELETED);
    ClickHouseTable.Column version = names.isEmpty() ? null : spare.apply(names.get(0));
    ClickHouseTable.Column deleted = names.size() < 2 ? null : spare.apply(names.get(1));
    ClickHouseTable.Column op =
        Stream.of(TableDesign.OP, "op", "__op")
            .map(spare)
            .filter(MetadataColumns::isText)
            .findFirst()
            .orElse(null);
    ClickHouseTable.Column source = spare.apply(TableDesign.SOURCE);
    return new MetadataColumns(
        replacing && !state.route().append() ? TableMode.CURRENT : TableMode.LOG,
        versioning(version),
        version,
        deleted != null && (deleted.type().is("Bool") || deleted.type().integerBits() == 8)
            ? deleted
            : null,
        null,
        op,
        !label.isEmpty() && isText(source) ? source : null,
        versioning(version) == VersionKind.FULL ? version : table.column(HIDDEN_VERSION));
  }

  /** The condition for a stored row that is not a tombstone. */
  public String isLive() {
    if (deleted != null) {
      return "ifNull(" + quote(deleted.name()) + " = 0, 1)";
    }
    return op == null ? "1" : "ifNull(" + quote(op.name()) + " != 'd', 1)";
  }

  /**
   * In any other engine, a further column would be summed or merged, or need DDL on every shard.
   */
  public static boolean canHideVersion(ClickHouseTable table) {
    return table.shards() == null && table.engine().name().matches("(Replacing)?MergeTree");
  }

  /**
   * Whether the table cannot tell a replayed change from a new one, or a backfilled row from a
   * stale one.
   */
  public boolean lacksVersions() {
    return sequence == null && (mode == TableMode.LOG || !versionKind.isWritten());
  }

  static boolean isText(ClickHouseTable.@Nullable Column column) {
    return column != null && column.type().family().matches("(Fixed)?String|Enum\\d*");
  }

  private static VersionKind versioning(ClickHouseTable.@Nullable Column version) {
    if (version == null) {
      return VersionKind.OTHER;
    }
    if (version.type().family().startsWith("Date")) {
      return version.fallback().isEmpty() ? VersionKind.OTHER : VersionKind.CLOCK;
    }
    return switch (version.type().integerBits()) {
      case 128 -> VersionKind.FULL;
      case 64 -> VersionKind.SHORT;
      default -> VersionKind.OTHER;
    };
  }
}
