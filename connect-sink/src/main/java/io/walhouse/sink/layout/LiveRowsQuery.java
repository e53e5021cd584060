package io.walhouse.sink.layout;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static io.walhouse.sink.client.ClickHouseSql.quoteAll;
import static java.util.stream.Collectors.joining;

import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.catalog.TableMode;
import io.walhouse.sink.state.MetadataColumns;
import io.walhouse.sink.state.TableSource;
import io.walhouse.sink.state.VersionKind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The query for the rows that exist in the source now. Columns are always qualified, since the name
 * that one is given may be that of another in the table.
 *
 * @param from the table, or a clone of it
 * @param key the table's columns for the source's key
 */
public record LiveRowsQuery(
    ClickHouseTable table, ClickHouseTableName from, MetadataColumns metadata, List<String> key) {
  private static final String ROW = "_walhouse";
  private static final String PEERDB_DELETED = "_peerdb_is_deleted";

  /**
   * {@code names} maps the table's columns to the names that they are shown under. See {@link
   * TableSource#scope}.
   */
  public String select(Map<String, String> names, String scope) {
    String ofScope = scope.isEmpty() ? "" : " WHERE 1" + scope;
    List<String> conditions = new ArrayList<>();
    String rows =
        switch (metadata.mode()) {
          case CURRENT ->
              scope.isEmpty()
                  ? from.quoted() + " AS " + ROW + " FINAL"
                  : "(SELECT * FROM " + from.quoted() + " FINAL" + ofScope + ") AS " + ROW;
          case DELTAS -> deltas(names.keySet(), ofScope);
          case LOG -> latest(ofScope) + " AS " + ROW;
        };
    if (metadata.deleted() != null) {
      conditions.add(column(metadata.deleted().name()) + " = 0");
    } else if (metadata.mode() == TableMode.LOG && metadata.op() != null) {
      conditions.add(column(metadata.op().name()) + " != 'd'");
    } else if (table.column(PEERDB_DELETED) != null) {
      conditions.add(column(PEERDB_DELETED) + " = 0");
    }
    return names.entrySet().stream()
            .map(name -> column(name.getKey()) + " AS " + quote(name.getValue()))
            .collect(joining(", ", "SELECT ", " FROM " + rows))
        + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions));
  }

  /**
   * Groups by the values themselves, since a stored hash would be wrong after a column is dropped.
   */
  private String deltas(Set<String> shown, String where) {
    String columns = quoteAll(withSource(shown));
    return "(SELECT %s, sum(_sign) AS _walhouse_count FROM %s FINAL%s GROUP BY %s HAVING _walhouse_count > 0) AS %s ARRAY JOIN range(_walhouse_count) AS _walhouse_copy"
        .formatted(columns, from.quoted(), where, columns, ROW);
  }

  /** The last change of each key, if the history table has the columns to find it. */
  private String latest(String where) {
    ClickHouseTable.Column version = metadata.version();
    if (key.isEmpty() || version == null || metadata.versionKind() != VersionKind.FULL) {
      return where.isEmpty() ? from.quoted() : "(SELECT * FROM " + from.quoted() + where + ")";
    }
    return "(SELECT * FROM %s%s ORDER BY %s DESC LIMIT 1 BY %s)"
        .formatted(from.quoted(), where, quote(version.name()), quoteAll(withSource(key)));
  }

  private List<String> withSource(Collection<String> columns) {
    return Stream.concat(
            columns.stream(),
            metadata.source() == null ? Stream.of() : Stream.of(TableDesign.SOURCE))
        .distinct()
        .toList();
  }

  private static String column(String name) {
    return ROW + "." + quote(name);
  }
}
