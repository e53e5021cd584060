package io.walhouse.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.util.List;

/** A stopped pipeline that reaches both servers through proxies, and two tables with rows. */
final class ProxiedPipeline implements AutoCloseable {
  static final List<String> TABLES = List.of("keyed", "keyless");
  static final String SCHEMA =
      """
      CREATE TABLE keyed (id serial PRIMARY KEY, v text);
      CREATE TABLE keyless (v text);
      ALTER TABLE keyless REPLICA IDENTITY FULL
      """;

  /** Leaves a trace that no later one covers. */
  static final String WRITE =
      """
      INSERT INTO keyed (v) SELECT md5(random()::text) FROM generate_series(1, 5);
      UPDATE keyed SET v = 'updated ' || v WHERE id = currval('keyed_id_seq') - 5;
      DELETE FROM keyed WHERE id = currval('keyed_id_seq') - 6;
      INSERT INTO keyless SELECT v FROM md5(random()::text) v, generate_series(1, 2)
      """;

  /** Follows {@link #redirect}. */
  PostgresDatabase pg;

  final ClickHouseDatabase ch;
  final TcpProxy toPostgres;
  final TcpProxy toClickHouse;
  final PipelineSettings settings;
  final PipelineUnderTest pipeline;

  ProxiedPipeline() {
    this(HostKind.STANDALONE, SharedServers.POSTGRES);
  }

  ProxiedPipeline(HostKind host, PostgresServer postgres) {
    this(host, postgres, SharedServers.CLICKHOUSE);
  }

  ProxiedPipeline(HostKind host, PostgresServer postgres, ClickHouseServer clickHouse) {
    pg = postgres.createDatabase();
    ch = clickHouse.createDatabase();
    toPostgres = TcpProxy.to(postgres.port());
    toClickHouse = TcpProxy.to(clickHouse.port());
    settings = new PipelineSettings(pg, ch);
    settings.source.put("database.port", String.valueOf(toPostgres.port()));
    settings.sink.put("clickhouse.url", ch.url(toClickHouse));
    pipeline = host.create(settings);
    pg.execute(SCHEMA, WRITE);
  }

  /** Starts the pipeline, and waits until the first copy is done and its offset stored. */
  void start() {
    pipeline.start();
    settle();
  }

  /** Writes, and waits until ClickHouse has every value and the slot has been told so. */
  void settle() {
    awaitEqual();
    String written = write();
    awaitEqual();
    Waits.await("the slot")
        .until(() -> "t".equals(slot("confirmed_flush_lsn > '" + written + "'")));
  }

  /** Returns a position just before its last commit. */
  String write() {
    pg.execute(WRITE);
    return pg.value("INSERT INTO keyed (v) VALUES ('last') RETURNING pg_current_wal_insert_lsn()");
  }

  void awaitEqual() {
    TABLES.forEach(this::awaitEqual);
  }

  void awaitEqual(String table) {
    pipeline.awaitEqual(Comparison.ofTable(pg, ch, table));
  }

  /** An expression over the slot's row of {@code pg_replication_slots}. */
  String slot(String expression) {
    return pg.value(
        "SELECT (SELECT %s FROM pg_replication_slots WHERE slot_name = '%s')"
            .formatted(expression, pg.name()));
  }

  void awaitIdleSlot() {
    Waits.await("an idle slot").until(() -> !"t".equals(slot("active")));
  }

  /** Puts another server behind the address that Walhouse uses. */
  void redirect(PostgresServer other) {
    pg = other.database(pg.name());
    toPostgres.redirect(other.port());
    toPostgres.cut();
  }

  /** Expects a stop that names the cause and the fix, applies the fix, and expects equal rows. */
  void recoverFromGap(String cause) {
    assertThat(pipeline.awaitFailure()).contains(cause, "walhouse resync");
    awaitIdleSlot();
    pipeline.succeed("resync");
    pipeline.launch();
    settle();
  }

  /** Only under the standalone host. */
  WalhouseProcess process() {
    return ((StandalonePipeline) pipeline).process();
  }

  @Override
  public void close() {
    pipeline.close();
    toPostgres.close();
    toClickHouse.close();
    pg.close();
    ch.close();
  }
}
