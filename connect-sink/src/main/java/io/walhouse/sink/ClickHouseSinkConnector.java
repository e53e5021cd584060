package io.walhouse.sink;

import io.walhouse.contract.config.UnknownSettings;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.config.SinkConfig;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;

/** Writes changes to ClickHouse. */
public final class ClickHouseSinkConnector extends SinkConnector {
  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  @Override
  public ConfigDef config() {
    return SinkConfig.definition();
  }

  @Override
  public Class<? extends Task> taskClass() {
    return ClickHouseSinkTask.class;
  }

  @Override
  public void start(Map<String, String> settings) {
    this.settings = new HashMap<>(settings);
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return Collections.nCopies(maxTasks, settings);
  }

  @Override
  public void stop() {}

  @Override
  public Config validate(Map<String, String> settings) {
    Config result =
        UnknownSettings.addTo(
            super.validate(settings).configValues(), SinkConfig.unusedSettings(settings));
    if (result.configValues().stream().allMatch(value -> value.errorMessages().isEmpty())) {
      try (ClickHouseClient server = new ClickHouseClient(new SinkConfig(settings))) {
        server.ping();
      } catch (RequestRefusedException e) {
        reject(result, settingAtFault(e.reason(), settings), e);
      } catch (ServerUnavailableException e) {
        reject(result, SinkConfig.URL, e);
      }
    }
    return result;
  }

  private static String settingAtFault(
      RequestRefusedException.Reason reason, Map<String, String> settings) {
    return switch (reason) {
      case LOGIN ->
          settings.get(SinkConfig.PASSWORD) != null ? SinkConfig.PASSWORD : SinkConfig.URL;
      case CERTIFICATE -> SinkConfig.SSL_CA;
      case CLUSTER -> SinkConfig.CLUSTER;
      default -> SinkConfig.URL;
    };
  }

  private static void reject(Config result, String key, ConnectException cause) {
    result.configValues().stream()
        .filter(value -> value.name().equals(key))
        .forEach(value -> value.addErrorMessage(cause.getMessage()));
  }
}
