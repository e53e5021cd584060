package io.walhouse.it.connect;

import io.walhouse.it.support.Cluster;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.Servers;
import io.walhouse.it.support.Settings;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.PostgresDatabase;
import org.junit.jupiter.api.AfterEach;

/** Two new databases, and a stopped pipeline between them in the shared worker. */
abstract class InCluster {
  final PostgresDatabase pg = Servers.POSTGRES.createDatabase();
  final ClickHouseDatabase ch = Servers.CLICKHOUSE.createDatabase();
  final Settings settings = new Settings(pg, ch);
  final ConnectRest rest = Cluster.worker().rest();
  final ConnectPipeline pipeline = new ConnectPipeline(settings);

  @AfterEach
  void removePipeline() {
    pipeline.close();
    pg.close();
    ch.close();
  }

  /** Creates a table with a hundred rows. */
  void create(String table) {
    pg.execute(
        "CREATE TABLE " + table + " (id int PRIMARY KEY, v text)",
        "INSERT INTO " + table + " SELECT g, 'old ' || g FROM generate_series(1, 100) g");
  }

  String topic(String table) {
    return pg.name() + ".public." + table;
  }

  void awaitEqual(String... tables) {
    for (String table : tables) {
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, table));
    }
  }
}
