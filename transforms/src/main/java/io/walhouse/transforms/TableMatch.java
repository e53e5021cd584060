package io.walhouse.transforms;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.transforms.RemapExpression.Constant;
import io.walhouse.transforms.RemapExpression.Template;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * An entry that matches a table.
 *
 * @param label the value of {@code _source}; null when the destination has no other source
 * @param sharedIn see {@link Route#sharedIn}
 */
record TableMatch(MapperEntry entry, @Nullable String label, @Nullable List<String> sharedIn) {

  EntryPlan plan(Shape input) {
    Script script = entry.script();
    if (script != null) {
      return new ScriptPlan(this, script, input);
    }
    TableName table = input.origin().table();
    MapperTableName to = entry.destinationOf(table);
    boolean byDefault =
        entry.destination() == null && to.table().equals(table.defaultDestination());
    return new ColumnPlan(
        entry.following(new FormerColumns(input)),
        entry.changesNothing() ? Route.DEFAULT : route(byDefault ? null : to),
        input);
  }

  Route route(@Nullable MapperTableName to) {
    return new Route(
        to == null ? null : to.qualifier(),
        to == null ? null : to.table(),
        label,
        entry.script() != null,
        entry.append(),
        entry.keepDeleted(),
        entry.orderBy(),
        entry.partitionBy(),
        sharedIn,
        StableHash.of(Json.write(values()).getBytes(UTF_8)),
        null);
  }

  /**
   * All that decides what is written. Sources store its hash: a change here backfills every table.
   */
  String describe(TableName table) {
    Route route = route(entry.script() == null ? entry.destinationOf(table) : null);
    List<@Nullable Object> all =
        new ArrayList<>(
            Arrays.asList(
                route.database(),
                route.table(),
                sharedIn == null ? label : null,
                route.append(),
                route.keepDeleted(),
                route.orderBy(),
                route.partitionBy()));
    all.addAll(values());
    return Json.write(all);
  }

  /** All that decides the values of a row. */
  private List<@Nullable Object> values() {
    Script script = entry.script();
    Map<String, List<?>> remap = new TreeMap<>();
    if (entry.remap() != null) {
      entry.remap().forEach((column, expression) -> remap.put(column, describe(expression)));
    }
    return Arrays.asList(
        remap,
        new TreeSet<>(entry.exclude()),
        new TreeMap<>(entry.types()),
        script == null ? null : script.digest());
  }

  private static List<?> describe(RemapExpression expression) {
    if (expression instanceof Constant constant) {
      return List.of(constant.kind(), constant.value().toString());
    }
    return expression instanceof Template template
        ? List.of(template.columns(), template.literals())
        : expression.columns();
  }
}
