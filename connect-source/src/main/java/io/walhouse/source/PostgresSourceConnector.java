package io.walhouse.source;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.UnknownSettings;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.replication.PostgresPrerequisites;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.transforms.Mapper;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.postgresql.util.PSQLState;

/**
 * Streams and backfills a Postgres database as Debezium envelopes with exact versions.
 *
 * <p>It must not extend Debezium's connector. That class would have to be in the plugin archive,
 * where a worker would find it and offer it to the whole cluster.
 */
public final class PostgresSourceConnector extends SourceConnector {
  /**
   * Connect resets only the offsets of a connector that exists. With this key, {@code walhouse
   * remove} can stand in for a deleted one: the connector has no task, and needs no login.
   */
  public static final String PLACEHOLDER = "walhouse.placeholder";

  private static final Duration SILENCE = Duration.ofSeconds(10);

  private Map<String, String> taskSettings = Map.of();

  @Override
  public void start(Map<String, String> settings) {
    taskSettings = new LinkedHashMap<>(settings);
  }

  /** A slot has one reader, so there is one task. */
  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return taskSettings.containsKey(PLACEHOLDER) ? List.of() : List.of(taskSettings);
  }

  @Override
  public void stop() {}

  @Override
  public String version() {
    return ReleaseVersion.version();
  }

  @Override
  public Class<? extends Task> taskClass() {
    return PostgresSourceTask.class;
  }

  @Override
  public ConfigDef config() {
    return SourceSettings.definition();
  }

  /** A restart replays whole transactions. The versions make that harmless. */
  @Override
  public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) {
    return ExactlyOnceSupport.UNSUPPORTED;
  }

  /** Lets Connect's REST API delete the offset, or store one that the CLI has edited. */
  @Override
  public boolean alterOffsets(
      Map<String, String> settings, Map<Map<String, ?>, Map<String, ?>> offsets) {
    offsets.values().stream()
        .filter(Objects::nonNull)
        .forEach(offset -> requireNonNull(SourceOffset.read(offset, null).state()));
    return true;
  }

  @Override
  public Config validate(Map<String, String> settings) {
    if (settings.containsKey(PLACEHOLDER)) {
      return new Config(List.of());
    }
    Map<String, ConfigValue> values = new LinkedHashMap<>(config().validateAll(settings));
    BiConsumer<String, String> error =
        (key, message) -> values.computeIfAbsent(key, ConfigValue::new).addErrorMessage(message);
    Map<String, String> unused = DebeziumSettings.unusedByWalhouse(settings);
    SourceSettings.checkFilters(settings, error);
    validateMapper(settings, error);
    if (unused.isEmpty()
        && values.values().stream().allMatch(value -> value.errorMessages().isEmpty())) {
      validateServer(new SourceConfig(settings), error);
    }
    return UnknownSettings.addTo(values.values(), unused);
  }

  private static void validateMapper(
      Map<String, String> settings, BiConsumer<String, String> error) {
    try {
      Mapper.ofConnector(settings);
    } catch (ActionableException e) {
      String key =
          settings.keySet().stream()
              .filter(name -> name.matches("transforms\\..+\\.mapper\\.(file|json)"))
              .findFirst()
              .orElse("transforms");
      error.accept(key, e.getMessage());
    }
  }

  private static void validateServer(SourceConfig config, BiConsumer<String, String> error) {
    try (PostgresSession session = config.sessions().open(SILENCE)) {
      PostgresPrerequisites.ofServer(session, config.slot())
          .problems()
          .forEach(problem -> error.accept(SourceSettings.HOST, problem.getMessage()));
    } catch (PostgresException e) {
      error.accept(blamed(e, config), e.toActionable("Walhouse was connecting").getMessage());
    }
  }

  private static String blamed(PostgresException e, SourceConfig config) {
    // The driver has one state for a server that wants a password and for one that lacks TLS.
    boolean rejected = e.is(PSQLState.CONNECTION_REJECTED.getState());
    if (e.isLogin() || (rejected && config.getPassword(SourceSettings.SECRET) == null)) {
      return SourceSettings.SECRET;
    }
    if (e.isTls() || rejected) {
      return SourceSettings.SSL_MODE;
    }
    return e.isUnknownDatabase() ? SourceSettings.DATABASE : SourceSettings.HOST;
  }
}
