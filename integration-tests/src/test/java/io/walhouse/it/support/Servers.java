package io.walhouse.it.support;

import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresServer;

/** Servers that all tests share. A test that stops or reconfigures a server starts its own. */
public final class Servers {
  public static final PostgresServer POSTGRES = PostgresServer.start();
  public static final ClickHouseServer CLICKHOUSE = ClickHouseServer.start();

  private Servers() {}
}
