package io.walhouse.sink.table;

import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Sql;
import java.util.List;

/** Finds the rows that the server keeps about one table. */
interface Rows {
  /**
   * The rows of {@code SELECT columns FROM source} that have this key. The source ends in a
   * condition.
   */
  List<List<String>> find(String columns, String source, String keyColumn, String key);

  /** Asks the server each time. */
  static Rows of(ClickHouse server) {
    return (columns, source, keyColumn, key) ->
        server.query(
            "SELECT %s FROM %s AND %s = %s"
                .formatted(columns, source, keyColumn, Sql.literal(key)));
  }
}
