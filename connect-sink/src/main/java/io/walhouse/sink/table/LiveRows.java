package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.literal;
import static io.walhouse.sink.client.Sql.quote;
import static io.walhouse.sink.client.Sql.quoteAll;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The query for the rows that exist in the source now. Columns are always qualified, since the name
 * that one is given may be that of another in the table.
 */
final class LiveRows {
  private static final String ROW = "_walhouse";
  private static final String PEERDB_DELETED = "_peerdb_is_deleted";

  private LiveRows() {}

  /** {@code names} maps the table's columns to the names that they are shown under. */
  static String select(Layout layout, Map<String, String> names, boolean oneSource) {
    Storage storage = layout.storage();
    String table = layout.table().name().quoted();
    List<String> conditions = new ArrayList<>();
    String from =
        switch (storage.mode()) {
          case CURRENT -> table + " AS " + ROW + " FINAL";
          case DELTAS -> deltas(layout, names.keySet());
          case LOG -> latest(layout) + " AS " + ROW;
        };
    if (storage.deleted() != null) {
      conditions.add(column(storage.deleted().name()) + " = 0");
    } else if (storage.mode() == Mode.LOG && storage.op() != null) {
      conditions.add(column(storage.op().name()) + " != 'd'");
    } else if (layout.table().column(PEERDB_DELETED) != null) {
      conditions.add(column(PEERDB_DELETED) + " = 0");
    }
    if (oneSource && storage.source() != null) {
      conditions.add(column(Design.SOURCE) + " = " + literal(layout.source()));
    }
    return names.entrySet().stream()
            .map(name -> column(name.getKey()) + " AS " + quote(name.getValue()))
            .collect(joining(", ", "SELECT ", " FROM " + from))
        + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions));
  }

  /** Sums by the values themselves: a stored hash would not survive a dropped column. */
  private static String deltas(Layout layout, Set<String> shown) {
    String columns = quoteAll(withSource(layout, shown.stream()));
    return "(SELECT %s, sum(_sign) AS _walhouse_count FROM %s FINAL GROUP BY %s HAVING _walhouse_count > 0) AS %s ARRAY JOIN range(_walhouse_count) AS _walhouse_copy"
        .formatted(columns, layout.table().name().quoted(), columns, ROW);
  }

  /** The last change of each key, where the log has what it takes to find that. */
  private static String latest(Layout layout) {
    Shape shape = layout.shape();
    String table = layout.table().name().quoted();
    Table.Slot version = layout.storage().version();
    List<String> key =
        layout.fields().stream()
            .filter(field -> shape.key().contains(shape.columns().get(field.index()).name()))
            .map(Layout.Field::column)
            .toList();
    if (key.isEmpty() || version == null || layout.storage().versioning() != Versioning.FULL) {
      return table;
    }
    return "(SELECT * FROM %s ORDER BY %s DESC LIMIT 1 BY %s)"
        .formatted(table, quote(version.name()), quoteAll(withSource(layout, key.stream())));
  }

  private static List<String> withSource(Layout layout, Stream<String> columns) {
    return Stream.concat(
            columns, layout.storage().source() == null ? Stream.of() : Stream.of(Design.SOURCE))
        .distinct()
        .toList();
  }

  private static String column(String name) {
    return ROW + "." + quote(name);
  }
}
