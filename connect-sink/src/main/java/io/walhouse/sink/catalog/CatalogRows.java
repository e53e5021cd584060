package io.walhouse.sink.catalog;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import java.util.List;

/** Finds the rows that the server keeps about one table. */
public interface CatalogRows {
  /**
   * The rows of {@code SELECT columns FROM source} that have this key. The source ends in a
   * condition.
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
