package io.walhouse.sink.table;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Column;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.client.ClickHouse;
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
final class Claims {
  private final ClickHouse server;
  private final States states;
  private final Table table;
  private final Shape shape;
  private final Origin origin;
  private final boolean ordered;
  private final Map<String, SourceState> all;

  /** What the mapper calls this source, if it knows that the table is shared. */
  private final @Nullable String label;

  Claims(ClickHouse server, States states, Rows rows, Table table, Shape shape, boolean ordered) {
    this.server = server;
    this.states = states;
    this.table = table;
    this.shape = shape;
    this.ordered = ordered;
    origin = shape.origin();
    all = new TreeMap<>(states.of(table, rows));
    label = shape.route().sourceIn(server.database());
  }

  static String qualified(Origin origin, String label) {
    return origin.server() + "/" + label;
  }

  /** Throws a {@link Problem} if the table belongs to a source that this one may not join. */
  Claim claim() {
    String source = ordered ? ownKey().orElseGet(this::newKey) : plainKey(isSharedByDesign());
    Map<String, SourceState> others = new TreeMap<>(all);
    SourceState stored = others.remove(source);
    if (!table.isOurs() && !source.isEmpty()) {
      // From before the mapper gave the table a second source.
      others.computeIfPresent(
          "", (key, sole) -> sole.isOfPipeline(origin) && label != null ? null : sole);
    }
    SourceState state =
        stored != null ? stored : SourceState.fresh(table.name(), shape, inheritedSince());
    Claim claim =
        new Claim(table, source, state.withConstants(constants(state)), stored != null, others);
    // Several topics of another source may be sent to one table on purpose.
    if (!state.isOf(origin) && (ordered || shape.route().table() == null)) {
      throw taken(state, "Give one of them another dest_table in the mapper.");
    }
    if (ordered && stored == null) {
      others.values().stream()
          .filter(other -> !other.isOfPipeline(origin))
          .forEach(other -> admit(claim, other));
      if (claim.constants().isEmpty() && server.exists("SELECT 1 FROM " + table.name().quoted())) {
        states.ofOtherSinks(table).stream()
            .filter(other -> !other.isOfPipeline(origin))
            .findFirst()
            .ifPresent(
                other -> {
                  throw new Problem(
                      "%s gets %s through a sink with another database, which this one cannot agree with."
                          .formatted(table.name(), describe(other.origin())),
                      "Give both sinks the same database in their address, or give %s another dest_table in the mapper."
                          .formatted(origin.table()));
                });
      }
    }
    return claim;
  }

  /** The state as it is stored. */
  @Nullable SourceState stored(Claim claim) {
    return all.get(claim.source());
  }

  /**
   * The key that our table's only source gets once the table is shared. Null unless it must become
   * so.
   */
  @Nullable String soleSourceOnceShared(Claim claim) {
    if (!table.isOurs() || isSharedByDesign() || (claim.source().isEmpty() && label == null)) {
      return null;
    }
    SourceState sole = all.get("");
    if (sole == null || claim.source().isEmpty()) {
      return claim.source().isEmpty() ? qualifiedIfNeeded(plainKey(true)) : claim.source();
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
            || (isListed(origin) && Storage.isText(table.column(Design.SOURCE)));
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

  private boolean isListed(Origin any) {
    return server.sharedSources().size() > 1 && server.sharedSources().contains(any.server());
  }

  /** Throws unless this source may share the table with one of another pipeline. */
  private void admit(Claim claim, SourceState other) {
    boolean replaces = claim.storage().mode() == Mode.CURRENT;
    if (claim.differs(other, slot -> slot.sorts() || !replaces)) {
      return;
    }
    Table.Slot source = table.column(Design.SOURCE);
    if (!table.isOurs() && replaces && (source == null || !source.sorts())) {
      throw taken(
          other,
          "To share it, sort it by a String column _source, or by a column that each mapper fills with a constant of its own. Or give one of them another dest_table in the mapper.");
    }
    Sharer.of(shape)
        .fixToJoin(Sharer.of(other), server.sharedSources())
        .ifPresent(
            fix -> {
              throw taken(other, fix);
            });
  }

  private Problem taken(SourceState owner, String cure) {
    return new Problem(
        "Both %s and %s would be written to %s."
            .formatted(describe(owner.origin()), describe(origin), table.name()),
        cure + " If the second replaces the first, run " + states.forgetting(table) + ".");
  }

  private static String describe(Origin origin) {
    return origin.table() + " (" + origin.server() + ", database " + origin.database() + ")";
  }

  /**
   * The present value first. Rows with an earlier one are this source's until a copy has swept
   * them.
   */
  private Map<String, List<String>> constants(SourceState state) {
    if (table.isOurs() || shape.columns().isEmpty()) {
      return state.constants();
    }
    Map<String, List<String>> constants = new TreeMap<>();
    for (Column column : shape.columns()) {
      Table.Slot slot = table.column(column.name());
      if (column.tie() == Column.Tie.CONSTANT
          && slot != null
          && ordered
          && !slot.type().isCollection()
          && !slot.type().is("JSON")) {
        constants.put(
            slot.name(),
            Stream.concat(
                    Stream.of(Fills.value(column, slot.type())),
                    state.constants().getOrDefault(slot.name(), List.of()).stream())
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
