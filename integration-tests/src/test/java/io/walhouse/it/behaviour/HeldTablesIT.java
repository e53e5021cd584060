package io.walhouse.it.behaviour;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.BackgroundWriter;
import io.walhouse.it.support.HostKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Under steady writes to all tables, one trouble after another holds one table, and no other. Each
 * troubled table also has a history table, and a trigger keeps what that must hold.
 */
@Tag(HostKind.BOTH)
class HeldTablesIT extends BehaviourTestBase {
  private static final List<String> TABLES = IntStream.range(0, 6).mapToObj(i -> "t" + i).toList();
  private static final int TROUBLED = 5;
  private static final String REMAP = "'remap': {'id': '{id}', 'n': '{n}'%s}";

  /** What the mapper's two entries for each troubled table say beyond its name. */
  private final Map<String, String> members =
      new HashMap<>(Map.of("t1", REMAP.formatted(", 'price': '{price}'")));

  private SteadyTables others;

  @Test
  void eachTroubleHoldsItsTableAloneAndItsFixLeavesItExact() {
    create();
    pipeline.start();
    String write =
        TABLES.stream()
            .map(table -> "UPDATE %s SET n = n + 1 WHERE id = 1".formatted(table))
            .collect(joining(";"));
    try (var steady = new SteadyTables(this);
        var writes = BackgroundWriter.repeating(pg, write, Duration.ofMillis(200))) {
      others = steady;
      aValueThatDoesNotFit();
      aDroppedColumn();
      aConstraintAndACrash();
      aMaterializedView();
      aCorrectedRow();
    }
    pipeline.awaitNoHold();
    awaitEqual(TABLES.subList(2, TABLES.size()));
    awaitEqual(SteadyTables.NAMES);
    awaitSame("SELECT id, n, price::text FROM t0", "SELECT * FROM t0_current");
    awaitSame("SELECT id, n FROM t1", "SELECT * FROM t1_current");
    for (String table : TABLES.subList(0, TROUBLED)) {
      awaitSame(
          "SELECT id, n FROM audit WHERE name = '%s'".formatted(table),
          "SELECT id, n FROM %s_log WHERE _op != 'r'".formatted(table));
    }
    assertThat(ch.query("SELECT price FROM t0_log WHERE id = 2 ORDER BY _version"))
        .containsExactly(List.of("NaN"), List.of("2.00"));
  }

  private void create() {
    SteadyTables.create(this);
    pg.execute(
        "CREATE SCHEMA test; CREATE TABLE audit (name text, id int, n int)",
        "CREATE FUNCTION test.audit() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN INSERT INTO audit VALUES (TG_TABLE_NAME, NEW.id, NEW.n); RETURN NULL; END$$");
    onEach(
        TABLES,
        "CREATE TABLE @ (id int PRIMARY KEY, n int, price numeric(9,2)); INSERT INTO @ VALUES (1, 0, 1)");
    onEach(
        TABLES.subList(0, TROUBLED),
        "CREATE TRIGGER audit AFTER INSERT OR UPDATE ON @ FOR EACH ROW EXECUTE PROCEDURE test.audit()");
    map();
  }

  private void map() {
    List<String> entries = new ArrayList<>(List.of("{'source_table': '*'}"));
    for (String table : TABLES.subList(0, TROUBLED)) {
      String entry =
          "{'source_table': '%s'%s"
              .formatted(table, members.containsKey(table) ? ", " + members.get(table) : "");
      entries.addAll(
          List.of(
              entry + "}", entry + ", 'dest_table': '%s_log', 'mode': 'append'}".formatted(table)));
    }
    settings.mapper = mapper(entries.toArray(String[]::new));
  }

  private void aValueThatDoesNotFit() {
    pg.execute("INSERT INTO t0 VALUES (2, 0, 'NaN')");
    assertThat(awaitAlone("t0_log.price")).contains("id=2", "\"types\": {\"price\": \"String\"}");
    pg.execute("UPDATE t0 SET price = 2 WHERE id = 2");
    members.put("t0", "'types': {'price': 'String'}");
    editMapper();
  }

  private void aDroppedColumn() {
    pg.execute("ALTER TABLE t1 DROP price");
    assertThat(awaitAlone("column \"price\" of public.t1")).contains("remap");
    members.put("t1", REMAP.formatted(""));
    editMapper();
  }

  private void aConstraintAndACrash() {
    ch.execute("ALTER TABLE t2_log ADD CONSTRAINT small CHECK id < 2");
    pg.execute("INSERT INTO t2 VALUES (2, 0, 1)");
    assertThat(awaitAlone("t2_log")).contains("small");
    others.crashAndRestart();
    awaitAlone("t2_log");
    try (var verify = pipeline.command("verify", "t2")) {
      assertThat(verify.awaitExit()).isEqualTo(2);
      assertThat(verify.output()).contains("public.t2 is held");
    }
    ch.execute("ALTER TABLE t2_log DROP CONSTRAINT small");
    pipeline.awaitNoHold();
  }

  private void aMaterializedView() {
    ch.execute(
        "CREATE MATERIALIZED VIEW fussy ENGINE = Null AS SELECT throwIf(id = 2) AS x FROM t3");
    pg.execute("INSERT INTO t3 VALUES (2, 0, 1)");
    assertThat(awaitAlone("t3")).contains("materialized view");
    ch.execute("DROP VIEW fussy");
    pipeline.awaitNoHold();
  }

  private void aCorrectedRow() {
    pg.execute("INSERT INTO t5 VALUES (2, 0, 'NaN')");
    assertThat(awaitAlone("public.t5")).contains("correct the row");
    pg.execute("UPDATE t5 SET price = 2 WHERE id = 2");
    pipeline.awaitNoHold();
  }

  private void editMapper() {
    map();
    pipeline.editMapper();
    pipeline.awaitNoHold();
  }

  /**
   * Waits for a hold, and then for the other tables and the slot to pass a later write. Returns
   * what the status says of it.
   */
  private String awaitAlone(String cause) {
    pipeline.awaitHold(cause);
    others.awaitProgress();
    assertThat(pipeline.held().findValuesAsText("table"))
        .hasSameElementsAs(List.of(pipeline.held().at("/0/table").asText()));
    return pipeline.awaitHold(cause);
  }
}
