package io.walhouse.sink.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Problem;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** The view {@code <table>_current}. Its comment marks it as ours, and tells what it selects. */
final class CurrentView {
  private static final String MARK = "walhouse view ";

  private final Layout layout;
  private final String select;
  private final String comment;

  CurrentView(Layout layout, SourceState state, Collection<SourceState> others) {
    this.layout = layout;
    Map<String, String> names = names(layout.table(), state, others);
    select = LiveRows.select(layout, names, false);
    // A view keeps the types that its columns had when it was created.
    String types =
        layout.table().columns().stream()
            .filter(slot -> names.containsKey(slot.name()))
            .map(slot -> slot.type().toString())
            .collect(joining());
    comment = MARK + UUID.nameUUIDFromBytes((select + types).getBytes(UTF_8));
  }

  private static Map<String, String> names(
      Table table, SourceState state, Collection<SourceState> others) {
    Map<String, String> own = new LinkedHashMap<>();
    Stream.concat(Stream.of(state), others.stream())
        .flatMap(source -> source.columns().stream())
        .filter(binding -> binding.live() && table.column(binding.column()) != null)
        .forEach(binding -> own.putIfAbsent(binding.column(), binding.name()));
    Design design = table.design();
    boolean sharedByDesign = design != null && design.shared();
    if (others.isEmpty() && !sharedByDesign) {
      return own;
    }
    // Every source must arrive at the same view, even one that has not heard of the others yet.
    Map<String, String> all = new LinkedHashMap<>();
    table.columns().stream()
        .map(Table.Slot::name)
        .filter(
            column ->
                own.containsKey(column)
                    || (sharedByDesign
                        && !Design.RESERVED.contains(column)
                        && !column.startsWith(ColumnChanges.RETIRED)))
        .forEach(column -> all.put(column, own.getOrDefault(column, column)));
    return all;
  }

  static boolean isOurs(Catalog.Entry entry) {
    return entry.comment().startsWith(MARK);
  }

  static Problem nameTaken(Target table) {
    return new Problem(
        "%s needs the name %s for its view, and that name is taken.".formatted(table, table.view()),
        "Give one of the two another dest_table in the mapper.");
  }

  /** Empty when the view is up to date, or the user's table has a neighbour of that name. */
  Optional<String> creation(Optional<Catalog.Entry> existing, Ddl ddl) {
    Target table = layout.table().name();
    if (existing.isPresent() && !isOurs(existing.get())) {
      // A user may have replaced our view with one of their own.
      if (layout.table().isOurs() && !existing.get().engine().equals("View")) {
        throw nameTaken(table);
      }
      return Optional.empty();
    }
    return existing.filter(view -> view.comment().equals(comment)).isPresent()
        ? Optional.empty()
        : Optional.of(ddl.view(table.view(), select, comment));
  }
}
