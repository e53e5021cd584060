package io.walhouse.sink.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.Problem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** The view {@code <table>_current}. Its comment marks it as ours, and tells what it selects. */
final class CurrentView {
  private static final String MARK = "walhouse view ";
  private static final String FROZEN = MARK + "frozen";

  private final Claim claim;

  CurrentView(Claim claim) {
    this.claim = claim;
  }

  /** The table's columns that the view shows, with the names that it gives them. */
  private Map<String, String> names() {
    Table table = claim.table();
    List<Binding> live =
        claim
            .states()
            .flatMap(source -> source.columns().stream())
            .map(binding -> binding.in(table))
            .filter(binding -> binding.live() && binding.column() != null)
            .toList();
    Map<String, String> own = new LinkedHashMap<>();
    live.stream()
        .filter(Binding::isShown)
        .forEach(binding -> own.putIfAbsent(binding.column(), binding.name()));
    boolean sharedByDesign = table.design() != null && table.design().shared();
    if (claim.others().isEmpty() && !sharedByDesign) {
      return own;
    }
    // Every source must arrive at the same view, even one that has not heard of the others yet.
    Set<String> bound = live.stream().map(Binding::column).collect(toSet());
    Map<String, String> all = new LinkedHashMap<>();
    table.columns().stream()
        .map(Table.Slot::name)
        .filter(
            column ->
                own.containsKey(column)
                    || (sharedByDesign
                        && !bound.contains(column)
                        && !Design.RESERVED.contains(column)
                        && !column.startsWith(ColumnChanges.RETIRED)))
        .forEach(column -> all.put(column, own.getOrDefault(column, column)));
    return all;
  }

  private String select(Target from, Map<String, String> names) {
    List<String> key =
        claim
            .states()
            .map(SourceState::keyColumns)
            .filter(columns -> !columns.isEmpty())
            .findFirst()
            .orElse(List.of());
    return new LiveRows(claim.table(), from, claim.storage(), key).select(names, "");
  }

  static boolean isOurs(Catalog.Entry entry) {
    return entry.comment().startsWith(MARK);
  }

  static boolean isFrozen(Catalog.Entry entry) {
    return entry.comment().equals(FROZEN);
  }

  static Problem nameTaken(Target table) {
    return new Problem(
        "%s needs the name %s for its view, and that name is taken.".formatted(table, table.view()),
        "Give one of the two another dest_table in the mapper.");
  }

  /** The statement that has the view read a clone of the table. Empty if no column is known. */
  Optional<String> freezing(Target clone, Ddl ddl) {
    return Optional.of(names())
        .filter(names -> !names.isEmpty())
        .map(names -> ddl.view(claim.table().name().view(), select(clone, names), FROZEN));
  }

  /** Empty when the view is as it should be, or the user's table has a neighbour of that name. */
  Optional<String> creation(Optional<Catalog.Entry> existing, Ddl ddl) {
    Table table = claim.table();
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
            .filter(slot -> names.containsKey(slot.name()))
            .map(slot -> slot.type().toString())
            .collect(joining());
    String comment = MARK + UUID.nameUUIDFromBytes((select + types).getBytes(UTF_8));
    boolean stays =
        existing
            .filter(view -> view.comment().equals(comment) || (isFrozen(view) && claim.isFrozen()))
            .isPresent();
    return stays || names.isEmpty()
        ? Optional.empty()
        : Optional.of(ddl.view(table.name().view(), select, comment));
  }
}
