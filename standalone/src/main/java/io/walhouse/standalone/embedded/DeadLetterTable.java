package io.walhouse.standalone.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.sink.client.ClickHouseClient;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the records that the sink rejects under {@code errors.tolerance=all} in a ClickHouse table.
 */
final class DeadLetterTable implements ErrantRecordReporter {
  private static final Logger LOG = LoggerFactory.getLogger(DeadLetterTable.class);
  private static final String TABLE = "_walhouse_dead_letters";

  private final InternalTable table;
  private final BooleanSupplier stopping;
  private @Nullable JsonConverter json;

  DeadLetterTable(ClickHouseClient server, BooleanSupplier stopping) {
    this.stopping = stopping;
    table =
        new InternalTable(
            server,
            TABLE,
            () ->
                "(time DateTime DEFAULT now(), topic String, key String, value String, error String) ENGINE = "
                    + server.placement().engineForState("MergeTree")
                    + " ORDER BY time COMMENT 'Walhouse dead letters, format 1'");
  }

  /** Returns once the record is stored, so that no offset can pass it before. */
  @Override
  public Future<Void> report(SinkRecord record, Throwable error) {
    Map<String, String> row =
        Map.of(
            "topic", record.topic(),
            "key", json(record.keySchema(), record.key()),
            "value", json(record.valueSchema(), record.value()),
            "error", String.valueOf(error.getMessage()));
    OutageRetry.retry(
        () -> {
          table.insert(row);
          return row;
        },
        stopping);
    LOG.warn("A record went to {}. {}", TABLE, error.getMessage());
    return CompletableFuture.completedFuture(null);
  }

  private String json(@Nullable Schema schema, @Nullable Object value) {
    if (json == null) {
      json = new JsonConverter();
      json.configure(
          Map.of(
              "schemas.enable",
              "false",
              "decimal.format",
              "numeric",
              "replace.null.with.default",
              "false"),
          false);
    }
    byte[] bytes = json.fromConnectData("", schema, value);
    return bytes == null ? "" : new String(bytes, UTF_8);
  }
}
