package io.walhouse.standalone.embedded;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.runtime.DrainableSource;
import io.walhouse.contract.runtime.Initializer;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.source.PostgresSourceTask;
import io.walhouse.standalone.config.ConnectorSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Shows the engine any source connector as one whose records are {@link PolledBatch}es. */
public final class BatchingConnector extends SourceConnector {
  /** The real connector's settings get this prefix, so that the engine does not act on them. */
  static final String PREFIX = "hosted.";

  private static final String TASK_CLASS = "hosted.task.class";

  private SourceConnector hosted;

  @Initializer
  @Override
  public void start(Map<String, String> engineSettings) {
    Map<String, String> settings = PrefixedSettings.strip(PREFIX, engineSettings);
    hosted =
        Utils.newInstance(new ConnectorSettings(settings).type().asSubclass(SourceConnector.class));
    hosted.initialize(context());
    hosted.start(settings);
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    Map<String, String> task = new HashMap<>(hosted.taskConfigs(1).get(0));
    task.put(TASK_CLASS, hosted.taskClass().getName());
    return List.of(task);
  }

  @Override
  public Class<? extends Task> taskClass() {
    return BatchingTask.class;
  }

  @Override
  public void stop() {
    hosted.stop();
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  /** The task of the real connector, one poll to a record. */
  public static final class BatchingTask extends SourceTask {
    private SourceTask hosted;
    private boolean introduced;

    @Initializer
    @Override
    public void start(Map<String, String> settings) {
      try {
        hosted = Utils.newInstance(settings.get(TASK_CLASS), SourceTask.class);
      } catch (ClassNotFoundException e) {
        throw new ConnectException(e);
      }
      hosted.initialize(context);
      if (hosted instanceof DrainableSource drainable) {
        drainable.expectDrain();
      }
      if (hosted instanceof PostgresSourceTask postgres) {
        postgres.bypassKafka();
      }
      hosted.start(settings);
    }

    @Override
    public List<SourceRecord> poll() throws InterruptedException {
      if (!introduced) {
        // The first real poll may wait for long, and the status needs the task to tell why.
        introduced = true;
        return PolledBatch.carriers(hosted, List.of());
      }
      return PolledBatch.carriers(hosted, requireNonNullElse(hosted.poll(), List.of()));
    }

    @Override
    public void commitRecord(SourceRecord carrier, @Nullable RecordMetadata metadata)
        throws InterruptedException {
      hosted.commitRecord(((PolledBatch) carrier.value()).last, metadata);
    }

    @Override
    public void commit() throws InterruptedException {
      hosted.commit();
    }

    @Override
    public void stop() {
      hosted.stop();
    }

    @Override
    public String version() {
      return ReleaseVersion.version();
    }
  }
}
