package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.quote;

import io.walhouse.contract.Problem;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table that hold facts about a change rather than the source's values. Each is
 * null when the table has none.
 *
 * @param sequence holds a whole {@link Version}: the version column, or one that is hidden in a
 *     user's table
 */
public record Storage(
    Mode mode,
    Versioning versioning,
    Table.@Nullable Slot version,
    Table.@Nullable Slot deleted,
    Table.@Nullable Slot sign,
    Table.@Nullable Slot op,
    Table.@Nullable Slot source,
    Table.@Nullable Slot sequence) {

  /** It is MATERIALIZED, so the user's SELECT * and INSERT do not see it. */
  static final String HIDDEN_VERSION = "_walhouse_version";

  static Storage of(Table table, SourceState state, String label) {
    Set<String> filled = state.filled();
    Function<String, Table.@Nullable Slot> spare =
        name -> {
          Table.Slot slot = table.column(name);
          return slot != null && slot.writable() && !filled.contains(name) ? slot : null;
        };
    Design design = table.design();
    if (design != null) {
      return new Storage(
          design.mode(),
          Versioning.FULL,
          table.column(Design.VERSION),
          table.column(Design.DELETED),
          table.column(Design.SIGN),
          table.column(Design.OP),
          table.column(Design.SOURCE),
          table.column(Design.VERSION));
    }
    if (table.engine().name().contains("Collapsing")) {
      throw new Problem(
          "Walhouse cannot write to " + table.name() + ", a " + table.engine().name() + ".",
          "Use a ReplacingMergeTree, or drop the table to have Walhouse create one.");
    }
    boolean replacing = table.engine().name().equals("ReplacingMergeTree");
    List<String> names =
        replacing ? table.engine().arguments() : List.of(Design.VERSION, Design.DELETED);
    Table.Slot version = names.isEmpty() ? null : spare.apply(names.get(0));
    Table.Slot deleted = names.size() < 2 ? null : spare.apply(names.get(1));
    Table.Slot op =
        Stream.of(Design.OP, "op", "__op")
            .map(spare)
            .filter(Storage::isText)
            .findFirst()
            .orElse(null);
    Table.Slot source = spare.apply(Design.SOURCE);
    return new Storage(
        replacing && !state.route().append() ? Mode.CURRENT : Mode.LOG,
        versioning(version),
        version,
        deleted != null && (deleted.type().is("Bool") || deleted.type().integerBits() == 8)
            ? deleted
            : null,
        null,
        op,
        !label.isEmpty() && isText(source) ? source : null,
        versioning(version) == Versioning.FULL ? version : table.column(HIDDEN_VERSION));
  }

  /** The condition for a stored row that is no delete. */
  String isLive() {
    if (deleted != null) {
      return "ifNull(" + quote(deleted.name()) + " = 0, 1)";
    }
    return op == null ? "1" : "ifNull(" + quote(op.name()) + " != 'd', 1)";
  }

  /**
   * In any other engine, a further column would be summed or merged, or need DDL on every shard.
   */
  static boolean canHideVersion(Table table) {
    return table.shards() == null && table.engine().name().matches("(Replacing)?MergeTree");
  }

  /**
   * Whether the table cannot tell a replayed change from a new one, or a copied row from a stale
   * one.
   */
  boolean lacksVersions() {
    return sequence == null && (mode == Mode.LOG || !versioning.isWritten());
  }

  static boolean isText(Table.@Nullable Slot slot) {
    return slot != null && slot.type().family().matches("(Fixed)?String|Enum\\d*");
  }

  private static Versioning versioning(Table.@Nullable Slot version) {
    if (version == null) {
      return Versioning.OTHER;
    }
    if (version.type().family().startsWith("Date")) {
      return version.fallback().isEmpty() ? Versioning.OTHER : Versioning.CLOCK;
    }
    return switch (version.type().integerBits()) {
      case 128 -> Versioning.FULL;
      case 64 -> Versioning.SHORT;
      default -> Versioning.OTHER;
    };
  }
}
