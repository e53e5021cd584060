package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.Cluster;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.Ports;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class PluginsIT extends InCluster {

  @Test
  void archivesHoldNothingThatTheWorkerProvides() throws IOException {
    for (String module : List.of("connect-source", "connect-sink", "transforms")) {
      try (var zip = new ZipFile(ConnectWorker.archive(module).toFile())) {
        List<String> names = zip.stream().map(ZipEntry::getName).toList();
        String root = names.get(0).replaceFirst("/.*", "/");
        JsonNode manifest =
            new ObjectMapper().readTree(zip.getInputStream(zip.getEntry(root + "manifest.json")));

        assertThat(manifest.path("name").asText()).isEqualTo("walhouse-" + module);
        assertThat(names)
            .contains(root + "doc/LICENSE", root + "doc/connect.md")
            .anyMatch(name -> name.startsWith(root + "lib/walhouse-" + module))
            .noneMatch(name -> name.matches(".*/lib/(connect-|kafka|slf4j|log4j|logback).*"));
      }
    }
  }

  @Test
  void everyDebeziumPluginOfTheArchiveRanksBelowTheStockOne() {
    List<JsonNode> plugins =
        rest.get("/connector-plugins?connectorsOnly=false").valueStream().toList();

    assertThat(plugins.stream().map(plugin -> plugin.path("class").asText()))
        .contains(
            "io.walhouse.source.PostgresSourceConnector",
            "io.walhouse.sink.ClickHouseSinkConnector",
            "io.walhouse.transforms.ApplyMapper",
            "io.walhouse.contract.envelope.FastJsonConverter");
    assertThat(
            plugins.stream()
                .filter(plugin -> plugin.path("class").asText().startsWith("io.debezium."))
                .map(plugin -> plugin.path("version").asText()))
        .contains(Cluster.STOCK_DEBEZIUM, "0.0.0-walhouse")
        .isSubsetOf(Cluster.STOCK_DEBEZIUM, "0.0.0-walhouse", "undefined");
  }

  @Test
  void pinsEachProblemOfTheSourceToItsKey() {
    Map<String, String> good = ConnectorConfigs.source("postgres-source", pg);

    assertThat(errors(good)).isEmpty();
    assertPinned(good, "database.password", "wrong", "password");
    assertPinned(good, "database.dbname", "missing", "missing");
    assertPinned(good, "database.sslmode", "require", "SSL");
    assertPinned(good, "slot.name", "Not-A-Slot", "lower-case");
    assertPinned(good, "table.include.list", "public.(", "regular expression");
    assertPinned(good, "decimal.handling.mode", "double", "precise");
    assertPinned(good, "errors.tolerance", "all", "set it to none");
    assertPinned(good, "message.key.columns", "public.t:v", "does not support");
    assertThat(errors(good, "database.port", String.valueOf(Ports.free())))
        .containsOnlyKeys("database.hostname");
    assertThat(errors(good, "table.include.list", "a", "table.exclude.list", "b"))
        .containsOnlyKeys("table.exclude.list");
    good.put("transforms", "m");
    good.put("transforms.m.type", "io.walhouse.transforms.ApplyMapper");
    assertPinned(good, "transforms.m.mapper.json", "[{", "line 1");
    assertPinned(good, "transforms.m.mapper.file", "missing.json", "does not exist");
  }

  @Test
  void pinsEachProblemOfTheSinkToItsKeyAndKeepsItsSecret() {
    Map<String, String> good = ConnectorConfigs.sink(pg, ch);

    assertThat(errors(good)).isEmpty();
    assertPinned(good, "clickhouse.password", "wrong", "password");
    assertPinned(good, "batch.max.rows", "0", "at least 1");
    for (String url : List.of("http://u:hush@127.0.0.1:" + Ports.free() + "/db", "tcp://u:hush@")) {
      assertThat(errors(good, "clickhouse.url", url))
          .containsOnlyKeys("clickhouse.url")
          .noneSatisfy((key, message) -> assertThat(message).contains("hush"));
    }
    assertThat(Cluster.worker().output()).doesNotContain("hush");
  }

  private void assertPinned(Map<String, String> good, String key, String value, String words) {
    Map<String, String> errors = errors(good, key, value);
    assertThat(errors).containsOnlyKeys(key);
    assertThat(errors.get(key)).containsIgnoringCase(words);
  }

  private Map<String, String> errors(Map<String, String> good, String... changes) {
    var config = new HashMap<>(good);
    config.put("name", "validated");
    for (int i = 0; i < changes.length; i += 2) {
      config.put(changes[i], changes[i + 1]);
    }
    return rest.validate(config);
  }
}
