package io.walhouse.standalone.status;

import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.http.HttpReply;
import io.walhouse.standalone.http.HttpRouter;
import java.util.List;

/**
 * {@code GET /api/dead-letters}: the count and the latest rows of the dead letter table, including
 * those of earlier runs.
 */
public final class DeadLetterApi {
  private static final String LATEST =
      """
      SELECT (SELECT count() FROM %1$s), toUnixTimestamp(time), topic, leftUTF8(key, 500), leftUTF8(error, 2000)
      FROM %1$s ORDER BY time DESC LIMIT 10""";

  private final ConnectorSettings sink;

  record Letter(long time, String topic, String key, String error) {}

  record Letters(long total, List<Letter> latest) {}

  public DeadLetterApi(ConnectorSettings sink) {
    this.sink = sink;
  }

  public void addTo(HttpRouter router) {
    router.add("GET", "/api/dead-letters", request -> read());
  }

  private HttpReply read() {
    List<List<String>> rows = List.of();
    try (ClickHouseClient server = sink.clickHouseClient()) {
      rows = server.query(LATEST.formatted(server.table(StoredDeadLetters.TABLE)));
    } catch (ServerUnavailableException e) {
      return HttpReply.error(503, String.valueOf(e.getMessage()));
    } catch (RequestRefusedException e) {
      if (e.reason() != RequestRefusedException.Reason.MISSING_TABLE) {
        throw e;
      }
    }
    return HttpReply.json(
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
