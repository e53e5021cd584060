package io.walhouse.it.support;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;
import java.util.Map;

/** Servers that all tests share. A test that stops or reconfigures a server starts its own. */
public final class SharedServers {
  public static final PostgresServer POSTGRES =
      PostgresServer.start(Map.of("max_prepared_transactions", "8"));
  public static final ClickHouseServer CLICKHOUSE = ClickHouseServer.start();

  private SharedServers() {}
}
