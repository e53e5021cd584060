package io.walhouse.testkit;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A plugin for the worker's test: it writes ten records a second. */
public final class TickConnector extends SourceConnector {
  @Override
  public String version() {
    return "1";
  }

  @Override
  public void start(Map<String, String> settings) {}

  @Override
  public Class<? extends Task> taskClass() {
    return TickTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(Map.of());
  }

  @Override
  public void stop() {}

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  public static final class TickTask extends SourceTask {
    @Override
    public String version() {
      return "1";
    }

    @Override
    public void start(Map<String, String> settings) {}

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      Thread.sleep(100);
      return List.of(
          new SourceRecord(
              Map.of("clock", 1), Map.of("ticked", true), "ticks", Schema.STRING_SCHEMA, "tick"));
    }

    @Override
    public void stop() {}
  }
}
