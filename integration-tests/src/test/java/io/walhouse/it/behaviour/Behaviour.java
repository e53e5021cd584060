package io.walhouse.it.behaviour;

import io.walhouse.it.support.Host;
import io.walhouse.it.support.Pipeline;
import io.walhouse.it.support.Servers;
import io.walhouse.it.support.Settings;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.PostgresDatabase;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The base of the suite that runs under every host: two new databases and a stopped pipeline. */
@ParameterizedClass
@MethodSource("io.walhouse.it.support.Host#selected")
abstract class Behaviour {
  @Parameter Host host;

  PostgresDatabase pg;
  ClickHouseDatabase ch;
  Settings settings;
  Pipeline pipeline;

  @BeforeEach
  void createPipeline() {
    pg = Servers.POSTGRES.createDatabase();
    ch = Servers.CLICKHOUSE.createDatabase();
    settings = new Settings(pg, ch);
    pipeline = host.create(settings);
  }

  @AfterEach
  void removePipeline() {
    pipeline.close();
    pg.close();
    ch.close();
  }

  /** Waits until each table's view holds exactly its values. */
  void awaitEqual(String... tables) {
    for (String table : tables) {
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, table));
    }
  }
}
