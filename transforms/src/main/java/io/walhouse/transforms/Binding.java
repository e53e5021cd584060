package io.walhouse.transforms;

import io.walhouse.contract.Json;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.transforms.Expression.Constant;
import io.walhouse.transforms.Expression.Template;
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
 */
record Binding(Entry entry, @Nullable String label) {

  Plan plan(Shape input) {
    Script script = entry.script();
    if (script != null) {
      return new ScriptPlan(entry, script, entry.route(null, label), input);
    }
    TableName table = input.origin().table();
    Name to = entry.destinationOf(table);
    boolean byDefault =
        entry.destination() == null && to.table().equals(table.defaultDestination());
    return new ColumnPlan(entry, entry.route(byDefault ? null : to, label), input);
  }

  /** All that decides what is written. Sources store its hash: a change here copies every table. */
  String describe(TableName table) {
    Script script = entry.script();
    Route route = entry.route(script == null ? entry.destinationOf(table) : null, label);
    Map<String, List<?>> remap = new TreeMap<>();
    if (entry.remap() != null) {
      entry.remap().forEach((column, expression) -> remap.put(column, describe(expression)));
    }
    return Json.write(
        Arrays.asList(
            route.database(),
            route.table(),
            label,
            route.append(),
            route.keepDeleted(),
            route.orderBy(),
            route.partitionBy(),
            remap,
            new TreeSet<>(entry.exclude()),
            new TreeMap<>(entry.types()),
            script == null ? null : script.digest()));
  }

  private static List<?> describe(Expression expression) {
    if (expression instanceof Constant constant) {
      return List.of(constant.kind(), constant.value().toString());
    }
    return expression instanceof Template template
        ? List.of(template.columns(), template.literals())
        : expression.columns();
  }
}
