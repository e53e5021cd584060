package io.walhouse.sink.migrate;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.CreateStatement;
import io.walhouse.sink.catalog.DdlStatements;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.state.SourceState;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.types.ColumnType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Replaces one of our tables whose key must change. The new one is filled aside and swapped in, so
 * a crash leaves one or the other. It keeps what the user has added to the old one.
 */
final class TableRebuild {
  private final DdlStatements ddl;
  private final ClickHouseTable old;
  private final TableDesign oldDesign;
  private final TableDesign design;
  private final List<ColumnChanges.Edit> edits;
  private final @Nullable String soleSource;
  private final ClickHouseTable result;
  private final ClickHouseTableName aside;

  /** {@code soleSource} is the {@code _source} of the old rows, if the table gains that column. */
  TableRebuild(
      DdlStatements ddl,
      ClickHouseTable old,
      TableDesign design,
      List<ColumnChanges.Edit> edits,
      @Nullable String soleSource) {
    this.ddl = ddl;
    this.old = old;
    this.design = design;
    this.edits =
        edits.stream().filter(edit -> !TableDesign.RESERVED.contains(edit.name())).toList();
    this.soleSource = soleSource;
    oldDesign = requireNonNull(old.design());
    Map<String, ColumnType> columns = new LinkedHashMap<>();
    this.edits.forEach(edit -> columns.put(edit.name(), edit.type()));
    result = design.table(old.name(), columns);
    aside = old.name().suffixed("_walhouse_" + Integer.toHexString(old.id().hashCode()));
  }

  /** The source as it is in the new table. */
  TableSource result(TableSource tableSource) {
    Map<String, SourceState> others = new TreeMap<>();
    tableSource.others().forEach((source, state) -> others.put(keyFor(source), inNewParts(state)));
    return new TableSource(
        result, keyFor(tableSource.source()), inNewParts(tableSource.state()), true, others);
  }

  private static SourceState inNewParts(SourceState state) {
    return state.with(state.progress().withSeenPart(0));
  }

  private String keyFor(String source) {
    return source.isEmpty() && soleSource != null ? soleSource : source;
  }

  /**
   * The statements that follow the swap are stored in the state, so that the next plan finds them
   * after a crash.
   */
  List<MigrationStep> steps(
      SchemaPolicy policy, TableSource tableSource, CreateStatement definition) {
    boolean sameRows = keepsKey();
    if (old.shards() != null || (policy.additive() && !sameRows)) {
      throw new ActionableException(
          "The key of %s does not suit its source any more, and Walhouse cannot rebuild this table."
              .formatted(old.name()),
          "Give all its sources the same key columns and mode, or drop the table and have it filled again.");
    }
    List<MigrationStep> steps = new ArrayList<>();
    CreateStatement kept =
        keep(
            definition,
            text ->
                steps.add(
                    new MigrationStep.Warn(
                        "The rebuilt table lacks this, since a column that it reads is gone: "
                            + text)));
    String summary = "Rebuild the table, because its key or order has changed.";
    steps.add(new MigrationStep.Alter(DdlChange.Kind.DROP_TABLE.of(summary, ddl.drop(aside))));
    steps.add(
        new MigrationStep.Alter(
            DdlChange.Kind.CREATE_TABLE.of(
                summary, ddl.createStored(aside, result, design, kept))));
    if (sameRows) {
      String copy = copy(old.name(), aside) + (design.mode() == TableMode.LOG ? "" : " FINAL");
      steps.add(new MigrationStep.Alter(DdlChange.Kind.REBUILD_STEP.of(summary, copy)));
    }
    List<String> unfinished = new ArrayList<>();
    if (!tableSource.others().isEmpty()) {
      unfinished.add(catchUp());
    }
    if (sameRows || !policy.history()) {
      unfinished.add(ddl.drop(aside));
    }
    TableSource next = result(tableSource);
    next.others()
        .forEach((source, state) -> steps.add(new MigrationStep.Remember(aside, source, state)));
    steps.add(
        new MigrationStep.Remember(aside, next.source(), next.state().withUnfinished(unfinished)));
    steps.add(
        new MigrationStep.Alter(
            DdlChange.Kind.RENAME_TABLE.of(summary, ddl.exchange(old.name(), aside))));
    if (!sameRows) {
      steps.add(
          new MigrationStep.Warn(
              "The key has changed. The view shows the old rows until the next backfill has ended."
                  + (policy.history() ? " They stay in " + aside + "." : "")));
    }
    return steps;
  }

  private CreateStatement keep(CreateStatement definition, Consumer<String> lost) {
    Map<String, String> renames = new HashMap<>();
    design.marks().keySet().forEach(mark -> renames.put(mark, mark));
    edits.stream()
        .filter(edit -> edit.old() != null)
        .forEach(edit -> renames.put(requireNonNull(edit.old()).name(), edit.name()));
    Set<String> gone =
        old.columns().stream()
            .map(ClickHouseTable.Column::name)
            .filter(name -> !renames.containsKey(name))
            .collect(toSet());
    CreateStatement kept = definition.following(renames, gone, lost);
    for (ColumnChanges.Edit edit : edits) {
      kept = edit.fill().isEmpty() ? kept : kept.withDefault(edit.name(), edit.fill());
    }
    // The old rows, and those that their source sends before it has seen the new column.
    return soleSource == null ? kept : kept.withDefault(TableDesign.SOURCE, literal(soleSource));
  }

  /** Whether the same stored columns tell the rows apart before and after. */
  boolean keepsKey() {
    Set<String> key =
        edits.stream()
            .filter(edit -> design.key().contains(edit.name()))
            .map(edit -> edit.old() == null ? "" : edit.old().name())
            .collect(toSet());
    return design.mode() == oldDesign.mode() && key.equals(Set.copyOf(oldDesign.key()));
  }

  /**
   * Copies the rows that other sources have written meanwhile. Versions make it harmless to copy a
   * row twice, except in a history table.
   */
  private String catchUp() {
    if (design.mode() != TableMode.LOG) {
      return copy(aside, old.name());
    }
    Map<String, String> values = values();
    String converted =
        values.entrySet().stream()
            .map(
                value ->
                    "CAST(%s, %s)"
                        .formatted(
                            value.getValue(),
                            literal(
                                requireNonNull(result.column(value.getKey())).type().toString())))
            .collect(joining(", "));
    return "%s WHERE %s NOT IN (SELECT %s FROM %s)"
        .formatted(
            copy(aside, old.name()),
            ClickHouseSql.hash(converted),
            ClickHouseSql.hash(quoteAll(values.keySet())),
            old.name().quoted());
  }

  private String copy(ClickHouseTableName from, ClickHouseTableName to) {
    Map<String, String> values = values();
    return "INSERT INTO %s (%s) SELECT %s FROM %s"
        .formatted(
            to.quoted(),
            quoteAll(values.keySet()),
            String.join(", ", values.values()),
            from.quoted());
  }

  /** For each column of the new table that the old one can fill, the expression that does. */
  private Map<String, String> values() {
    Map<String, String> values = new LinkedHashMap<>();
    for (ColumnChanges.Edit edit : edits) {
      if (edit.old() != null && edit.old().writable()) {
        values.put(edit.name(), converted(edit, edit.old()));
      }
    }
    design.marks().keySet().stream()
        .filter(mark -> old.column(mark) != null)
        .forEach(mark -> values.put(mark, mark));
    return values;
  }

  /** A time that becomes text must be spelled as Postgres does, or it would be another key. */
  private static String converted(ColumnChanges.Edit edit, ClickHouseTable.Column column) {
    if (!edit.type().is("String")
        || !column.type().is("DateTime64")
        || column.type().number(0, 3) == 0
        || edit.binding() == null) {
      return quote(column.name());
    }
    return "replaceRegexpOne(toString(%s, 'UTC'), '[.]?0*$', '') || '%s'"
        .formatted(
            quote(column.name()),
            edit.binding().type().kind() == ValueKind.TIMESTAMPTZ ? "+00" : "");
  }
}
