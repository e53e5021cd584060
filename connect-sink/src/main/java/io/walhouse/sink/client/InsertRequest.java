package io.walhouse.sink.client;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Rows for one table.
 *
 * @param id the query id and deduplication token. A retry keeps it, so it cannot overtake the
 *     earlier attempt, and adds no duplicates to a table that deduplicates.
 * @param table quoted
 * @param format such as Native or JSONEachRow
 * @param settings for the server, beyond the usual ones. Those that the user's profile forbids are
 *     left out
 */
public record InsertRequest(
    String id,
    String table,
    List<String> columns,
    String format,
    Map<String, String> settings,
    Body body) {

  /** Writes the rows, once for each attempt. */
  public interface Body {
    void writeTo(OutputStream out) throws IOException;
  }

  public static InsertRequest of(String table, List<String> columns, String format, Body body) {
    return new InsertRequest(UUID.randomUUID().toString(), table, columns, format, Map.of(), body);
  }
}
