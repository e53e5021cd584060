package io.walhouse.sink.migrate;

import static java.util.Objects.requireNonNull;

import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.state.ColumnBinding;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The columns that hold Postgres' exact text of near values. Each shares the fate of the column
 * with the values: it is renamed, retired, hidden and dropped with it.
 */
final class ExactTextColumns {
  private static final ColumnType TYPE = ColumnType.parse("Nullable(String)");

  private final ClickHouseTable table;
  private final SchemaPolicy policy;
  private final Set<String> claimed;

  /** By the name that the table's column with the values has now. */
  private final Map<String, ClickHouseTable.Column> byValues = new HashMap<>();

  private final List<ClickHouseTable.Column> orphans = new ArrayList<>();

  /** Adds the columns that it answers for to {@code claimed}. */
  ExactTextColumns(
      ClickHouseTable table, SourceState state, SchemaPolicy policy, Set<String> claimed) {
    this.table = table;
    this.policy = policy;
    this.claimed = claimed;
    List<ColumnBinding> bindings = state.columns().stream().map(any -> any.in(table)).toList();
    for (ColumnBinding binding : bindings) {
      ClickHouseTable.Column text = table.column(binding.column());
      if (binding.exactText() && text != null) {
        claimed.add(text.name());
        orphans.add(text);
        bindings.stream()
            .filter(values -> belongs(binding, values) && !byValues.containsKey(values.column()))
            .findFirst()
            .ifPresent(values -> byValues.put(requireNonNull(values.column()), text));
      }
    }
  }

  private static boolean belongs(ColumnBinding text, ColumnBinding values) {
    return !values.exactText()
        && values.column() != null
        && values.name().equals(text.name())
        && values.id() == text.id()
        && values.live() == text.live();
  }

  /** The edits that go with those of the source's columns, of which {@code near} need a text. */
  List<ColumnChanges.Edit> following(List<ColumnChanges.Edit> edits, Set<String> near) {
    List<ColumnChanges.Edit> following = new ArrayList<>();
    for (ColumnChanges.Edit values : edits) {
      ColumnBinding binding = values.binding();
      if (binding == null) {
        continue;
      }
      String name = TableDesign.exactTextOf(values.name(), any -> false);
      ClickHouseTable.Column text = values.old() == null ? null : byValues.get(values.old().name());
      boolean needed = policy.ours() && binding.live() && near.contains(binding.name());
      if (text == null && needed) {
        text = unclaimed(values.name());
      }
      if (text != null || needed) {
        orphans.remove(text);
        following.add(
            new ColumnChanges.Edit(
                text,
                text != null && policy.additive() ? text.name() : name,
                text == null ? TYPE : text.type(),
                binding.forExactText()));
      }
    }
    return following;
  }

  /** One that another source has added, or this one just before a crash. */
  private ClickHouseTable.@Nullable Column unclaimed(String values) {
    ClickHouseTable.Column text =
        table.column(
            TableDesign.exactTextOf(values, name -> claimed.contains(name) || hasOtherUse(name)));
    if (text != null) {
      claimed.add(text.name());
    }
    return text;
  }

  private boolean hasOtherUse(String name) {
    ClickHouseTable.Column column = table.column(name);
    return column != null && (!column.type().equals(TYPE) || !column.fallback().isEmpty());
  }

  /** After {@link #following}: those whose values are gone. Other sources may still need them. */
  List<ClickHouseTable.Column> orphans() {
    return policy.mirrors() && !table.has(ClickHouseTable.Trait.WATCHED) ? orphans : List.of();
  }
}
