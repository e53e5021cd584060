package io.walhouse.source.backfill;

import static java.util.stream.Collectors.joining;

import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowTooLargeException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The row at which a chunk failed. Trying it again costs far less than reading the chunk again.
 *
 * @param condition SQL for its place on disk, which any update changes
 * @param name its key, or its place where the key is hidden or cannot be read
 */
record UnreadableRow(String condition, String name) {

  /** Whether the failure is that of one row. */
  static boolean causes(Throwable failure) {
    return failure instanceof RowTooLargeException
        || (failure instanceof PostgresException e && e.isUndecodable());
  }

  /**
   * Reads the rows once more in a fixed order, and counts those before the failure. Empty if that
   * does not work.
   */
  static Optional<UnreadableRow> find(
      TableReader reader, CapturedTable captured, KeyRangeQuery rows, String columns) {
    long[] readable = {0};
    try {
      discard(reader, captured, rows.selectByPlace(columns), () -> readable[0]++);
      return Optional.empty();
    } catch (RowTooLargeException | PostgresException e) {
      List<String> place =
          !causes(e)
              ? List.of()
              : texts(
                  reader,
                  captured,
                  rows.selectByPlace("tableoid, ctid") + " OFFSET " + readable[0] + " LIMIT 1");
      return place.isEmpty()
          ? Optional.empty()
          : Optional.of(at(reader, captured, place.get(0), place.get(1)));
    }
  }

  private static UnreadableRow at(
      TableReader reader, CapturedTable captured, String part, String ctid) {
    String condition = "tableoid = %s AND ctid = '%s'".formatted(part, ctid);
    List<String> key = captured.table().key();
    List<String> values =
        key.isEmpty() || captured.fingerprint().hidesKey()
            ? List.of()
            : texts(
                reader,
                captured,
                KeyRangeQuery.unfiltered(captured.table())
                    .where(condition)
                    .select(PostgresSql.names(key)));
    return new UnreadableRow(
        condition,
        values.isEmpty()
            ? condition
            : IntStream.range(0, key.size())
                .mapToObj(i -> key.get(i) + "=" + values.get(i))
                .collect(joining(", ")));
  }

  private static List<String> texts(TableReader reader, CapturedTable captured, String select) {
    try {
      return reader.first(captured.table(), select);
    } catch (PostgresException e) {
      return List.of();
    }
  }

  /** Throws as the chunk did, unless the row has been corrected or deleted. */
  void retry(TableReader reader, CapturedTable captured, String columns) {
    discard(
        reader,
        captured,
        KeyRangeQuery.unfiltered(captured.table()).where(condition).select(columns),
        () -> {});
  }

  private static void discard(
      TableReader reader, CapturedTable captured, String select, Runnable afterEachRow) {
    reader
        .reads()
        .add(
            captured.table(),
            select,
            rows -> {
              while (rows.next(bytes -> false) != null) {
                afterEachRow.run();
              }
            })
        .run();
  }
}
