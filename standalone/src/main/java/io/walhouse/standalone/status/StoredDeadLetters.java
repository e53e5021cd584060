package io.walhouse.standalone.status;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the dead letter table holds, including the records of earlier runs.
 *
 * @param topics those with the latest dead letters
 */
public record StoredDeadLetters(long total, List<StoredDeadLetters.Topic> topics) {
  static final String TABLE = "_walhouse_dead_letters";
  static final StoredDeadLetters NONE = new StoredDeadLetters(0, List.of());

  private static final String BY_TOPIC =
      """
      SELECT topic, count(), toUnixTimestamp(max(time)) AS latest, leftUTF8(argMax(error, time), 4000)
      FROM %s GROUP BY topic ORDER BY latest DESC, topic LIMIT 20""";

  /**
   * The dead letters of one table or subject.
   *
   * @param time of the latest
   * @param error of the latest: its cause, the fix, and how to get the row back
   * @param clear the statement that deletes these dead letters, and no later ones
   */
  public record Topic(String topic, long count, long time, String error, String clear) {}

  static boolean exist(ClickHouseClient server) {
    return server.query("EXISTS TABLE " + server.table(TABLE)).get(0).get(0).equals("1");
  }

  /** Reads the errors only if the table has changed, since it may be large. */
  static StoredDeadLetters read(ClickHouseClient server, @Nullable StoredDeadLetters known) {
    String table = server.table(TABLE);
    List<String> summary =
        server.query("SELECT count(), toUnixTimestamp(max(time)) FROM " + table).get(0);
    long total = Long.parseLong(summary.get(0));
    if (total == 0) {
      return NONE;
    }
    if (known != null
        && known.total == total
        && known.topics.stream().anyMatch(topic -> topic.time == millis(summary.get(1)))) {
      return known;
    }
    return new StoredDeadLetters(
        total,
        server.query(BY_TOPIC.formatted(table)).stream()
            .map(
                row ->
                    new Topic(
                        row.get(0),
                        Long.parseLong(row.get(1)),
                        millis(row.get(2)),
                        row.get(3),
                        "DELETE FROM %s WHERE topic = %s AND time <= %s"
                            .formatted(table, ClickHouseSql.literal(row.get(0)), row.get(2))))
            .toList());
  }

  private static long millis(String seconds) {
    return Long.parseLong(seconds) * 1000;
  }
}
