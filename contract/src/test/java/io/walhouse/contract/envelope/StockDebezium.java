package io.walhouse.contract.envelope;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.walhouse.testkit.PostgresDatabase;
import java.io.IOException;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.connect.source.SourceRecord;

/** Debezium's own Postgres connector, capturing one table. */
final class StockDebezium implements AutoCloseable {
  private final BlockingQueue<SourceRecord> records = new LinkedBlockingQueue<>();
  private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;

  StockDebezium(PostgresDatabase database, String table, Map<String, String> settings) {
    Properties all = new Properties();
    all.putAll(
        Map.of(
            "connector.class",
            "io.debezium.connector.postgresql.PostgresConnector",
            "offset.storage",
            "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
            "bootstrap.servers",
            "127.0.0.1:1",
            "database.hostname",
            database.server().host(),
            "database.port",
            String.valueOf(database.server().port()),
            "database.user",
            database.server().user(),
            "database.password",
            database.server().password(),
            "database.dbname",
            database.name(),
            "plugin.name",
            "pgoutput",
            "table.include.list",
            "public." + table));
    for (String unique : new String[] {"name", "topic.prefix", "slot.name", "publication.name"}) {
      all.setProperty(unique, "pg_" + table);
    }
    all.setProperty("poll.interval.ms", "20");
    all.setProperty("skipped.operations", "none");
    all.putAll(settings);
    engine =
        DebeziumEngine.create(Connect.class)
            .using(all)
            .notifying(event -> records.add(event.value()))
            .build();
    new Thread(engine).start();
  }

  SourceRecord next() throws InterruptedException {
    SourceRecord record = records.poll(60, SECONDS);
    assertThat(record).as("Debezium's next record").isNotNull();
    return record;
  }

  @Override
  public void close() throws IOException {
    engine.close();
  }
}
