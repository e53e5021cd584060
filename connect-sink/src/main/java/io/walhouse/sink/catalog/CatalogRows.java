package io.walhouse.sink.catalog;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import java.util.List;

/**
 * Looks up one table's rows in a system table or in {@code _walhouse_sources}, on the server or in
 * a {@link CatalogPrefetch}.
 */
public interface CatalogRows {
  /**
   * The rows of {@code SELECT columns FROM source} that have this key. {@code source} is a table
   * followed by a WHERE clause.
   */
  List<List<String>> find(String columns, String source, String keyColumn, String key);

  /** Asks the server each time. */
  static CatalogRows of(ClickHouseClient server) {
    return (columns, source, keyColumn, key) ->
        server.query(
            "SELECT %s FROM %s AND %s = %s"
                .formatted(columns, source, keyColumn, ClickHouseSql.literal(key)));
  }
}
