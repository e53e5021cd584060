package io.walhouse.source;

import static java.util.Objects.requireNonNull;

import io.debezium.config.Configuration;
import io.debezium.config.Field;
import io.debezium.connector.common.BaseSourceTask;
import io.debezium.connector.common.CdcSourceTaskContext;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresOffsetContext;
import io.debezium.connector.postgresql.PostgresPartition;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.pipeline.ErrorHandler;
import io.walhouse.contract.config.LossySettings;
import io.walhouse.contract.runtime.ReleaseVersion;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Debezium's task with a {@link PostgresSource} in place of its coordinator and row loop. */
public final class PostgresSourceTask
    extends BaseSourceTask<PostgresPartition, PostgresOffsetContext> {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresSourceTask.class);

  private @Nullable SourceConfig config;
  private volatile @Nullable PostgresSource source;
  private boolean throughKafka = true;

  /**
   * For a host that hands the records straight to the sink, to call before the start. The task then
   * leaves out the keys and links with which the sink detects records that Kafka has lost.
   */
  public void bypassKafka() {
    throughKafka = false;
  }

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  @Override
  protected String connectorName() {
    return "postgresql";
  }

  @Override
  public CdcSourceTaskContext<PostgresConnectorConfig> preStart(Configuration settings) {
    config = new SourceConfig(settings.asMap());
    LossySettings.of(settings.asMap()).forEach(loss -> LOG.warn("{}", loss));
    return new CdcSourceTaskContext<>(settings, config.debezium(), Map.of());
  }

  @Override
  protected @Nullable ChangeEventSourceCoordinator<PostgresPartition, PostgresOffsetContext> start(
      Configuration settings) {
    source =
        new PostgresSource(
            requireNonNull(config),
            throughKafka,
            context.offsetStorageReader(),
            getAvailableSignalChannels());
    return null;
  }

  /** For a host that reports status and takes commands. Null unless the source runs. */
  public @Nullable PostgresSource source() {
    return source;
  }

  @Override
  protected List<SourceRecord> doPoll() throws InterruptedException {
    PostgresSource running = source;
    return running == null ? List.of() : running.poll();
  }

  /**
   * The slot is confirmed only up to the stored offset, so an acknowledged record changes nothing.
   */
  @Override
  public void commitRecord(SourceRecord record, @Nullable RecordMetadata metadata) {}

  @Override
  public void commit() {
    PostgresSource running = source;
    if (running != null) {
      running.offsetsWereStored();
    }
  }

  @Override
  protected void doStop() {
    PostgresSource running = source;
    source = null;
    if (running != null) {
      running.close();
    }
  }

  /**
   * The base class would log settings that it does not know to be secret, such as a mask's salt.
   */
  @Override
  protected Configuration withMaskedSensitiveOptions(Configuration settings) {
    return Configuration.empty();
  }

  @Override
  protected Optional<ErrorHandler> getErrorHandler() {
    return Optional.empty();
  }

  /** {@link SourceConfig} has checked them. */
  @Override
  protected Iterable<Field> getAllConfigurationFields() {
    return List.of();
  }
}
