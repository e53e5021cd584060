package io.walhouse.it.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MapperIT extends BehaviourTestBase {
  private static final String SCRIPT =
      """
      import io.walhouse.transforms.script.*;
      import java.util.*;

      public class Events {
        public static List<RoutedRow> route(RowChange change) {
          Map<String, Object> row = new HashMap<>();
          row.put("id", change.get("id"));
          row.put("loud", change.get("name") instanceof String name ? name.toUpperCase(Locale.ROOT) : null);
          RoutedRow routed = RoutedRow.to("scripted", row, "id");
          return List.of("hidden".equals(change.get("name")) ? routed.asDelete() : routed);
        }
      }
      """;
  private static final String REMAP =
      "{'source_table': 'users', 'dest_table': 'people', 'remap': {'user': '{id}', 'label': '{name} (#{id})', 'shop': 'main', 'n': 7, 'ok': true}}";
  private static final String REMAPPED =
      "SELECT id AS user, name || ' (#' || id || ')' AS label, 'main'::text AS shop, 7 AS n, true AS ok FROM users";

  private void create(String... tables) {
    onEach(
        List.of(tables),
        "CREATE TABLE @ (id int PRIMARY KEY, name text, secret text, day date NOT NULL)",
        "INSERT INTO @ SELECT g, '@ ' || g, 'secret', date '2020-01-01' + 20 * g FROM generate_series(1, 6) g");
  }

  private void write(String... tables) {
    onEach(
        List.of(tables),
        "INSERT INTO @ VALUES (7, NULL, 'secret', '2021-01-01')",
        "UPDATE @ SET name = 'hidden', day = day + 400 WHERE id = 1",
        "UPDATE @ SET id = 20 WHERE id = 2",
        "DELETE FROM @ WHERE id = 3");
  }

  private static void compile(Path plugins) throws IOException {
    String source = Files.writeString(plugins.resolve("Events.java"), SCRIPT).toString();
    run("javac", "-proc:none", "-cp", WalhouseProcess.jar().toString(), source);
    run(
        "jar",
        "cf",
        plugins.resolve("events.jar").toString(),
        "-C",
        plugins.toString(),
        "Events.class");
  }

  private static void run(String tool, String... arguments) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }

  @Test
  void everyKindOfEntryHoldsInStreamAndBackfill(@TempDir Path plugins) throws IOException {
    compile(plugins);
    create("users", "eu", "us", "sorted", "unmapped");
    pg.execute("ALTER TABLE sorted REPLICA IDENTITY FULL");
    ch.execute(
        "CREATE TABLE regions (region String, id Int32, name Nullable(String), v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY (region, id)");
    settings.source.put("transforms.mapper.plugins.dir", plugins.toString());
    settings.mapper =
        mapper(
            REMAP,
            "{'source_table': 'users', 'exclude': ['secret'], 'types': {'id': 'UInt16', 'day': 'String'}}",
            "{'source_table': 'users', 'dest_table': 'by_text', 'remap': {'k': 'u-{id}', 'name': '{name}'}}",
            "{'source_table': 'users', 'dest_table': 'history', 'mode': 'append'}",
            "{'source_table': 'users', 'dest_table': 'archive', 'deletes': 'ignore'}",
            "{'source_table': 'users', 'script': {'module': 'Events', 'function': 'route'}}",
            "{'source_table': 'eu', 'dest_table': 'orders'}",
            "{'source_table': 'us', 'dest_table': 'orders'}",
            "{'source_table': 'eu', 'dest_table': 'regions', 'remap': {'region': 'eu', 'id': '{id}', 'name': '{name}'}}",
            "{'source_table': 'us', 'dest_table': 'regions', 'remap': {'region': 'us', 'id': '{id}', 'name': '{name}'}}",
            "{'source_table': 'sorted', 'order_by': ['name'], 'partition_by': 'toYYYYMM(day)'}");
    pipeline.start();
    awaitMapped();
    write("users", "eu", "us", "sorted");
    awaitMapped();

    assertThat(columns("users_current"))
        .containsExactly("id UInt16", "name Nullable(String)", "day String");
    assertThat(
            ch.query(
                "SELECT sorting_key, partition_key FROM system.tables WHERE database = currentDatabase() AND name = 'sorted'"))
        .containsExactly(List.of("name, id", "toYYYYMM(day)"));
    assertThat(ch.query("SHOW TABLES LIKE 'unmapped%'")).isEmpty();
    String changes =
        "SELECT arrayStringConcat(groupArray(_op || toString(id)), ' ') FROM (SELECT * FROM history WHERE _op != 'r' ORDER BY _version)";
    assertThat(ch.value(changes)).isEqualTo("c7 u1 d2 c20 d3");

    pg.execute("TRUNCATE users; INSERT INTO users VALUES (30, 'last', '', '2022-01-01')");
    awaitSame(REMAPPED, "SELECT * FROM people_current");
    awaitSame("SELECT id, upper(name) AS loud FROM users", "SELECT * FROM scripted_current");
    awaitSame(
        "SELECT unnest('{1,2,3,4,5,6,7,20,30}'::int[]) AS id", "SELECT id FROM archive_current");
  }

  private void awaitMapped() {
    awaitSame(REMAPPED, "SELECT * FROM people_current");
    awaitSame("SELECT id, name, day::text FROM users", "SELECT * FROM users_current");
    awaitSame("SELECT 'u-' || id AS k, name FROM users", "SELECT * FROM by_text_current");
    awaitSame("TABLE users", "SELECT * FROM history_current");
    awaitSame(
        "SELECT id, upper(name) AS loud FROM users WHERE name IS DISTINCT FROM 'hidden'",
        "SELECT * FROM scripted_current");
    awaitSame("TABLE eu UNION ALL TABLE us", "SELECT * FROM orders_current");
    awaitSame(
        "SELECT 'eu' AS region, id, name FROM eu UNION ALL SELECT 'us', id, name FROM us",
        "SELECT region, id, name FROM regions FINAL");
    awaitEqual("sorted");
  }

  @Test
  void aNewOrChangedEntryIsCopied() {
    create("users", "same", "added", "eu", "us");
    settings.mapper =
        mapper(
            "{'source_table': 'users'}",
            "{'source_table': 'same'}",
            "{'source_table': 'eu', 'dest_table': 'orders'}");
    startAndAwait("users", "same");
    awaitBackfills("eu");
    pipeline.stop();

    write("users", "same", "added", "eu", "us");
    settings.mapper =
        mapper(
            "{'source_table': 'users', 'remap': {'id': '{id}', 'name': '{name}!'}}",
            REMAP,
            "{'source_table': 'same'}",
            "{'source_table': 'added'}",
            "{'source_table': 'eu', 'dest_table': 'orders'}",
            "{'source_table': 'us', 'dest_table': 'orders'}");
    startAndAwait("same", "added");
    awaitSame("SELECT id, name || '!' AS name FROM users", "SELECT * FROM users_current");
    awaitSame(REMAPPED, "SELECT * FROM people_current");
    awaitSame("TABLE eu UNION ALL TABLE us", "SELECT * FROM orders_current");
    assertThat(awaitBackfills("added")).containsOnlyOnce("same");
  }

  @Test
  void worksOnTheSinksSide() {
    create("users", "unmapped");
    mapOnTheSink(mapper(REMAP, "{'source_table': 'users', 'exclude': ['secret']}"));
    pipeline.start();
    awaitSame(REMAPPED, "SELECT * FROM people_current");

    write("users", "unmapped");
    pg.execute("ALTER TABLE users ADD extra int DEFAULT 5");
    awaitSame(REMAPPED, "SELECT * FROM people_current");
    awaitSame("SELECT id, name, day, extra FROM users", "SELECT * FROM users_current");
    assertThat(ch.query("SHOW TABLES LIKE 'unmapped%'")).isEmpty();
  }
}
