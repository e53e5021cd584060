package io.walhouse.it.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.SharedCluster;
import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.Ports;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PluginsIT extends ClusterTestBase {

  @Test
  void everyDebeziumPluginIsThatOfTheCluster() {
    Map<String, Set<String>> plugins = rest.plugins();

    assertThat(plugins)
        .containsKeys(
            "io.walhouse.source.PostgresSourceConnector",
            "io.walhouse.sink.ClickHouseSinkConnector",
            "io.walhouse.transforms.ApplyMapper",
            "io.walhouse.contract.envelope.FastJsonConverter");
    assertThat(
            plugins.keySet().stream()
                .filter(plugin -> plugin.startsWith("io.debezium."))
                .flatMap(plugin -> plugins.get(plugin).stream()))
        .contains(SharedCluster.STOCK_DEBEZIUM)
        .isSubsetOf(SharedCluster.STOCK_DEBEZIUM, "undefined");
  }

  /** The class comes from the source's own archive, whichever Debezium the cluster has. */
  @Test
  void aSettingOfTheSourceCanNameAClassOfDebezium() {
    String prefix = pg.name().replace("_", "");
    pg.execute("CREATE TABLE \"a b\" (id int PRIMARY KEY)", "INSERT INTO \"a b\" VALUES (1)");
    settings.source.put("topic.prefix", prefix);
    settings.source.put(
        "topic.naming.strategy", "io.debezium.schema.SchemaUnicodeTopicNamingStrategy");
    pipeline.start();

    assertThat(KafkaTopics.read(prefix + ".public.a_u0020b", 1)).isNotEmpty();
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
    assertThat(SharedCluster.worker().output()).doesNotContain("hush");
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
