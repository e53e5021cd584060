package io.walhouse.standalone.status;

import io.walhouse.sink.SinkConfig;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.client.Refusal;
import io.walhouse.sink.client.Unavailable;
import io.walhouse.standalone.config.Connector;
import io.walhouse.standalone.http.Reply;
import io.walhouse.standalone.http.Router;
import java.util.List;

/** {@code GET /api/dead-letters}: what the table holds, earlier runs' records too. */
public final class DeadLetterApi {
  private static final String LATEST =
      """
      SELECT (SELECT count() FROM %1$s), toUnixTimestamp(time), topic, leftUTF8(key, 500), leftUTF8(error, 2000)
      FROM %1$s ORDER BY time DESC LIMIT 10""";

  private final Connector sink;

  record Letter(long time, String topic, String key, String error) {}

  record Letters(long total, List<Letter> latest) {}

  public DeadLetterApi(Connector sink) {
    this.sink = sink;
  }

  public void addTo(Router router) {
    router.add("GET", "/api/dead-letters", request -> read());
  }

  private Reply read() {
    List<List<String>> rows = List.of();
    try (ClickHouse server = new ClickHouse(new SinkConfig(sink.settings()))) {
      rows = server.query(LATEST.formatted(server.table("_walhouse_dead_letters")));
    } catch (Unavailable e) {
      return Reply.error(503, String.valueOf(e.getMessage()));
    } catch (Refusal e) {
      if (e.reason() != Refusal.Reason.MISSING_TABLE) {
        throw e;
      }
    }
    return Reply.json(
        200,
        new Letters(
            rows.isEmpty() ? 0 : Long.parseLong(rows.get(0).get(0)),
            rows.stream()
                .map(
                    row ->
                        new Letter(
                            Long.parseLong(row.get(1)) * 1000, row.get(2), row.get(3), row.get(4)))
                .toList()));
  }
}
