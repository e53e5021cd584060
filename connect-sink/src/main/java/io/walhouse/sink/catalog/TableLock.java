package io.walhouse.sink.catalog;

import static io.walhouse.sink.client.ClickHouseSql.literal;

import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.RequestRefusedException;
import io.walhouse.sink.client.ServerUnavailableException;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets one source at a time change a table or its stored states, across processes. The lock is a
 * view, since only one CREATE of a name succeeds. Its holder renews it, and it expires after a
 * crash.
 */
public final class TableLock {
  private static final Logger LOG = LoggerFactory.getLogger(TableLock.class);
  private static final int RENEW_SECONDS = 2;
  private static final int EXPIRY_SECONDS = 15;
  private static final Polling ATTEMPTS =
      Polling.every(Duration.ofMillis(50)).atMost(Duration.ofSeconds(20));

  private final ClickHouseClient server;
  private final ClickHouseTableName table;
  private final ClickHouseTableName name;
  private final String owner;
  private final String onCluster;
  private boolean held;

  private TableLock(ClickHouseClient server, ClickHouseTableName table, TableOrigin origin) {
    this.server = server;
    this.table = table;
    name =
        new ClickHouseTableName(
            table.database(), "_walhouse_lock_" + ClickHouseSql.digest(table.table()));
    onCluster = new DdlStatements(server).onCluster(table);
    owner = ClickHouseSql.digest(origin.server(), origin.database(), origin.table());
  }

  public static <T> T holding(
      ClickHouseClient server, ClickHouseTableName table, TableOrigin origin, Supplier<T> work) {
    TableLock lock = new TableLock(server, table, origin);
    if (!lock.acquire()) {
      return work.get();
    }
    ScheduledExecutorService renewal = DaemonThreads.scheduler("walhouse-sink-lock", 1);
    try {
      var unused =
          renewal.scheduleWithFixedDelay(
              lock::renew, RENEW_SECONDS, RENEW_SECONDS, TimeUnit.SECONDS);
      return work.get();
    } finally {
      renewal.shutdown();
      lock.release();
    }
  }

  /** False for a user who may not create views, and so can only write to tables that exist. */
  private synchronized boolean acquire() {
    if (!ATTEMPTS.untilOrInterrupted(this::tryToCreate)) {
      throw ServerUnavailableException.busy("Another source is changing " + table + ".");
    }
    return held;
  }

  /** Returns false if it is worth another try. */
  private boolean tryToCreate() {
    try {
      create("CREATE");
      held = true;
      return true;
    } catch (RequestRefusedException e) {
      switch (e.reason()) {
        case PRIVILEGE -> {
          return true;
        }
        case MISSING_TABLE -> server.databaseCreation(name.database()).ifPresent(server::execute);
        case NAME_TAKEN -> dropIfAbandoned();
        default -> throw e;
      }
      return false;
    }
  }

  private void dropIfAbandoned() {
    String abandoned =
        "SELECT 1 FROM system.tables WHERE database = %s AND name = %s AND (comment = %s OR metadata_modification_time < now() - %d)"
            .formatted(
                literal(name.database()), literal(name.table()), literal(owner), EXPIRY_SECONDS);
    if (server.exists(abandoned)) {
      drop();
    }
  }

  private synchronized void renew() {
    try {
      if (held) {
        create("CREATE OR REPLACE");
      }
    } catch (ServerUnavailableException e) {
      LOG.debug("The lock of {} was not renewed", table, e);
    }
  }

  private synchronized void release() {
    held = false;
    drop();
  }

  private void create(String verb) {
    server.execute(
        verb + " VIEW " + name.quoted() + onCluster + " AS (SELECT 1) COMMENT " + literal(owner));
  }

  private void drop() {
    server.execute("DROP VIEW IF EXISTS " + name.quoted() + onCluster);
  }
}
