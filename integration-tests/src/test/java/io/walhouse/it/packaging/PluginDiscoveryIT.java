package io.walhouse.it.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a worker that has only Walhouse's archives offers to its cluster. */
@Tag("long")
class PluginDiscoveryIT {

  /**
   * By default only {@code hybrid_fail}, which lists what either scanning or the service files
   * find, and refuses to start if scanning finds more.
   */
  static Stream<Arguments> workers() {
    return Stream.of(System.getProperty("walhouse.discovery", "hybrid_fail").split(","))
        .flatMap(
            mode ->
                Stream.of(ConnectWorker.RELEASE, SharedCluster.OLDEST_CONNECT)
                    .map(release -> Arguments.of(release, mode)));
  }

  @ParameterizedTest
  @MethodSource("workers")
  void offersWalhousesPluginsAndNoneOfDebeziums(String release, String mode) {
    try (var pg = SharedServers.POSTGRES.createDatabase();
        var worker =
            SharedCluster.group(SharedCluster.BROKER)
                .withRelease(release)
                .withSettings(Map.of("plugin.discovery", mode))
                .start()) {
      assertThat(worker.rest().plugins().keySet())
          .filteredOn(plugin -> !plugin.startsWith("org.apache.kafka."))
          .allMatch(plugin -> plugin.startsWith("io.walhouse."))
          .contains(
              "io.walhouse.source.PostgresSourceConnector",
              "io.walhouse.sink.ClickHouseSinkConnector",
              "io.walhouse.transforms.ApplyMapper",
              "io.walhouse.contract.envelope.FastJsonConverter");
      assertThat(worker.output()).doesNotContain("Failed to discover", "NoClassDefFoundError");

      var flattening = ConnectorConfigs.source("postgres-cdc-connector", pg);
      assertThat(worker.rest().offer("flattening", flattening).body().path("message").asText())
          .contains("ExtractNewRecordState could not be found");
    }
  }
}
