package io.walhouse.source.nats;

import io.walhouse.contract.config.UnknownSettings;
import io.walhouse.contract.runtime.ReleaseVersion;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.SourceConnector;

/** Turns the messages of NATS subjects into rows. It has one task. */
public final class NatsSourceConnector extends SourceConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public void start(Map<String, String> given) {
    settings = given;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  @Override
  public Class<? extends Task> taskClass() {
    return NatsSourceTask.class;
  }

  @Override
  public ConfigDef config() {
    return NatsConfig.definition(Map.of());
  }

  @Override
  public Config validate(Map<String, String> given) {
    return UnknownSettings.addTo(
        NatsConfig.definition(given).validate(given), NatsConfig.unknownSettings(given));
  }

  @Override
  public void stop() {}

  @Override
  public String version() {
    return ReleaseVersion.version();
  }
}
