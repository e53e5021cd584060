package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Whatever kept changes out of the stream for a while ends in a copy, or in a stop and a resync.
 */
class HiddenChangesIT extends BehaviourTestBase {
  private static final String FILL = "INSERT INTO @ SELECT generate_series(1, 9)";

  @Test
  void aPublicationThatWasNarrowedDroppedOrRenamed() {
    String publication = "PUBLICATION " + pg.name();
    String create = "CREATE " + publication + " FOR TABLE t";
    onEach(List.of("t"), "CREATE TABLE @ (id int PRIMARY KEY)", FILL, create);
    startAndAwait("t");
    awaitBackfills("t");

    pg.execute(
        "ALTER " + publication + " SET (publish = 'insert, update')", "DELETE FROM t WHERE id = 1");
    String fix = pipeline.awaitFailure().replaceFirst("(?s).*(ALTER PUBLICATION [^;]*;).*", "$1");
    pg.execute(fix);
    startAndAwait("t");
    awaitBackfills("t");

    stop();
    pg.execute("DROP " + publication, "DELETE FROM t WHERE id = 2", create);
    try (WalhouseProcess check = pipeline.command("check")) {
      assertThat(check.awaitExit()).as(check::output).isOne();
      assertThat(check.output()).contains("walhouse resync");
    }
    resync();

    // Later releases skip such changes, where earlier ones fail at them.
    assumeTrue(POSTGRES < 18);
    stop();
    pg.execute(
        "ALTER " + publication + " RENAME TO away",
        "DELETE FROM t WHERE id = 3",
        "ALTER PUBLICATION away RENAME TO " + pg.name());
    resync();
  }

  private void resync() {
    pipeline.launch();
    assertThat(pipeline.awaitFailure()).contains("Changes may have been missed", "walhouse resync");
    awaitIdleSlot();
    pipeline.succeed("resync");
    startAndAwait("t");
    awaitStored();
  }

  @Test
  void tablesThatWereUnloggedOrOutsideThePublishedSchema() {
    assumeTrue(POSTGRES >= 15);
    List<String> tables = List.of("unlogged", "moved");
    onEach(tables, "CREATE TABLE @ (id int PRIMARY KEY)", FILL);
    pg.execute(
        "CREATE SCHEMA away; CREATE PUBLICATION " + pg.name() + " FOR TABLES IN SCHEMA public");
    startAndAwait("unlogged", "moved");
    awaitBackfills("moved");

    stop();
    pg.execute(
        "ALTER TABLE unlogged SET UNLOGGED; ALTER TABLE moved SET SCHEMA away",
        "DELETE FROM unlogged WHERE id = 1; DELETE FROM away.moved WHERE id = 1",
        "ALTER TABLE unlogged SET LOGGED; ALTER TABLE away.moved SET SCHEMA public");
    startAndAwait("unlogged", "moved");
  }

  private void stop() {
    awaitStored();
    pipeline.stop();
    awaitIdleSlot();
  }

  /** The catalog is read once a second, and what that finds is stored with a later position. */
  private void awaitStored() {
    for (int round = 0; round < 2; round++) {
      String marker = pg.value("SELECT pg_logical_emit_message(true, 'test', '')");
      awaitSlot("confirmed_flush_lsn > '" + marker + "'");
    }
  }

  private void awaitIdleSlot() {
    awaitSlot("NOT active");
  }

  private void awaitSlot(String condition) {
    String sql =
        "SELECT count(*) FROM pg_replication_slots WHERE database = current_database() AND ";
    Waits.await(condition).until(() -> pg.number(sql + condition) == 1);
  }
}
