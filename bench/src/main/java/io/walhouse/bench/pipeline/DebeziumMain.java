package io.walhouse.bench.pipeline;

import io.debezium.connector.postgresql.PostgresConnector;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.walhouse.bench.workload.TableShape;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/**
 * Runs Debezium's embedded engine, tuned for throughput, and only counts its events. The arguments
 * are further settings as {@code name=value}.
 */
final class DebeziumMain
    implements DebeziumEngine.ChangeConsumer<ChangeEvent<SourceRecord, SourceRecord>> {
  static final String PROGRESS = "events so far: ";
  static final String END = "events in all: ";

  private long events;

  public static void main(String[] arguments) {
    var settings = new Properties();
    settings.setProperty("name", "bench");
    settings.setProperty("topic.prefix", "bench");
    settings.setProperty("connector.class", PostgresConnector.class.getName());
    settings.setProperty("offset.storage", MemoryOffsetBackingStore.class.getName());
    settings.setProperty("plugin.name", "pgoutput");
    settings.setProperty("snapshot.mode", "no_data");
    settings.setProperty("tombstones.on.delete", "false");
    settings.setProperty("max.batch.size", "8192");
    settings.setProperty("max.queue.size", "32768");
    settings.setProperty("poll.interval.ms", "20");
    settings.setProperty("record.processing.threads", "1");
    for (String argument : arguments) {
      String[] setting = argument.split("=", 2);
      settings.setProperty(setting[0], setting[1]);
    }
    DebeziumEngine.create(Connect.class)
        .using(settings)
        .notifying(new DebeziumMain())
        .build()
        .run();
  }

  @Override
  public void handleBatch(
      List<ChangeEvent<SourceRecord, SourceRecord>> batch,
      DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
      throws InterruptedException {
    if (batch.isEmpty()) {
      return;
    }
    events += batch.size();
    ChangeEvent<SourceRecord, SourceRecord> last = batch.get(batch.size() - 1);
    System.out.println(PROGRESS + events);
    if (last.value().key() instanceof Struct key && key.getInt64("id") == TableShape.SENTINEL) {
      System.out.println(END + events);
    }
    committer.markProcessed(last);
    committer.markBatchFinished();
  }
}
