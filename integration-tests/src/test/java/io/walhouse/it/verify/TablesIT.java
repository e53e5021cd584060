package io.walhouse.it.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.StandalonePipeline;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every kind of table and column, in one pipeline. */
class TablesIT {
  private static final String MAPPER =
      """
      {"data": [
        {"source_table": "types"}, {"source_table": "narrow"}, {"source_table": "names"}, {"source_table": "heap"},
        {"source_table": "parted"}, {"source_table": "secrets"}, {"source_table": "clocked"},
        {"source_table": "eu", "dest_table": "merged"}, {"source_table": "us", "dest_table": "merged"},
        {"source_table": "archive", "deletes": "ignore"},
        {"source_table": "events", "mode": "append"}, {"source_table": "lines", "mode": "append"},
        {"source_table": "people", "remap": {"key": "p-{id}", "label": "{name}: {born}", "shop": "größe", "n": 1.50, "op": "{__op}"}},
        {"source_table": "clicks", "script": {"module": "Clicks", "function": "route"}}
      ]}""";

  private static final String SCRIPT =
      """
      import io.walhouse.transforms.script.*;
      import java.util.*;
      public class Clicks {
        public static List<RoutedRow> route(RowChange change) {
          Map<String, Object> row = new HashMap<>(Map.of("id", change.get("id")));
          row.put("page", change.get("url") == null ? null : change.get("url").toString().toUpperCase());
          return List.of(RoutedRow.to("pages", row, "id"));
        }
      }""";

  private static final List<String> TYPES =
      List.of(
          "b", "i", "f4", "f8", "n", "d", "m", "day", "ts", "tz", "t", "u", "s", "c", "j", "bin",
          "e", "iv", "ints", "texts", "times", "bins", "cash", "boxes");
  private static final List<String> NARROW =
      List.of(
          "flag", "n", "x", "at", "ms", "day", "iso", "code", "state", "ip", "ip6", "tags", "text");

  private final PostgresDatabase pg = SharedServers.POSTGRES.createDatabase();
  private final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();

  @AfterEach
  void drop() {
    pg.close();
    ch.close();
  }

  @Test
  void agreesOnAllOfThemThenFindsAndRepairsEachFault(@TempDir Path plugins) throws IOException {
    createTypes();
    createTables();
    PipelineSettings settings = new PipelineSettings(pg, ch);
    settings.mapper = MAPPER;
    settings.source.put("transforms.mapper.plugins.dir", compileScript(plugins).toString());
    settings.source.put("column.mask.hash.v2.SHA-256.with.salt.pepper", "public.secrets.email");
    settings.source.put("column.mask.with.3.chars", "public.secrets.pin");
    try (PipelineUnderTest pipeline = new StandalonePipeline(settings)) {
      pipeline.start();
      VerifyResult.awaitCopies(pipeline);
      pg.execute(
          "DELETE FROM archive WHERE id = 1",
          "UPDATE events SET v = 'new'",
          "UPDATE lines SET v = 'new' WHERE v = 'a'",
          "DELETE FROM heap WHERE v = 'gone'");
      pipeline.awaitEqual(Comparison.ofTable(pg, ch, "heap"));

      VerifyResult clean = VerifyResult.of(pipeline).is(0, "equal");
      assertThat(clean.report().path("tables")).hasSize(14);
      assertThat(clean.destination("archive").path("kept").asInt()).isOne();
      assertThat(clean.destination("pages").path("notes").toString()).contains("own decoder");
      assertThat(clean.destination("people").path("notes").toString())
          .contains("Not compared: op.");

      List<String> planted = plant();
      assertThat(VerifyResult.of(pipeline, "--repair").is(1, "different").differences())
          .filteredOn(line -> !line.startsWith("secrets"))
          .containsExactlyInAnyOrderElementsOf(planted);

      VerifyResult after = VerifyResult.of(pipeline).is(1, "different");
      assertThat(after.differences())
          .as("a keyless log is not copied unasked")
          .containsExactly("lines: missing v=b");
      Stream.of("names", "heap", "parted")
          .forEach(table -> Comparison.ofTable(pg, ch, table).assertEqual());
      assertThat(ch.query("SELECT _source, id, v FROM merged FINAL ORDER BY ALL").toString())
          .isEqualTo("[[public.eu, 1, eu], [public.us, 1, us], [public.us, 2, us]]");
      assertThat(ch.query("SELECT id FROM archive_current ORDER BY id").toString())
          .isEqualTo("[[1], [2]]");
      assertThat(ch.query("SELECT pin FROM secrets_current").toString()).isEqualTo("[[***]]");
      assertThat(ch.query("SELECT id, v FROM clocked FINAL").toString()).isEqualTo("[[1, a]]");
    }
  }

  private List<String> plant() {
    String future = "bitShiftLeft(toUInt128(1), 127)";
    ch.execute(
        swap("types", TYPES),
        swap("narrow", NARROW),
        "INSERT INTO narrow (id, _version) VALUES (4000000000, 1700000000000000000)",
        "INSERT INTO names (tenant, name, v, _version, _deleted) VALUES (1, 'Zoë''s\\\\{x}', 0, "
            + future
            + ", 1), (1, 'zz', 0, 0, 0)",
        "INSERT INTO heap (v, _version, _sign) VALUES ('twice', 5, -1), ('stale', 0, 1)",
        "DELETE FROM parted WHERE id = 15",
        "INSERT INTO secrets SELECT * REPLACE ('123' AS pin) FROM secrets",
        "INSERT INTO clocked VALUES (1, 'bad', '2100-01-01'), (2, 'stale', '2020-01-01')",
        "INSERT INTO merged SELECT * REPLACE ('public.eu' AS _source) FROM merged WHERE id = 2",
        "DELETE FROM archive WHERE id = 2",
        "DELETE FROM events WHERE v = 'new'",
        "DELETE FROM lines WHERE v = 'b'",
        "INSERT INTO people SELECT * REPLACE ('p-9' AS key) FROM (SELECT * FROM people WHERE key = 'p-1')",
        "INSERT INTO people SELECT * REPLACE ('x' AS label) FROM people WHERE key = 'p-2'",
        "INSERT INTO pages SELECT * REPLACE ('x' AS page) FROM pages WHERE id = 2");
    return List.of(
        "types: differing id=1 " + String.join(" ", TYPES),
        "narrow: differing id=1 " + String.join(" ", NARROW),
        "narrow: extra id=4000000000",
        "names: missing tenant=1, name=Zoë's\\{x}",
        "names: extra tenant=1, name=zz",
        "heap: missing v=twice",
        "heap: extra v=stale",
        "parted: missing id=15",
        "clocked: differing id=1 v",
        "clocked: extra id=2",
        "eu: extra id=2",
        "archive: missing id=2",
        "events: differing id=1 v",
        "lines: missing v=b",
        "people: extra key=p-9",
        "people: differing key=p-2 label",
        "clicks: differing id=2 page");
  }

  /** Gives row 1 the values of row 2, which differ in every column. */
  private static String swap(String table, List<String> columns) {
    return "INSERT INTO %1$s (id, _version, %2$s) SELECT 1, (SELECT max(_version) FROM %1$s), %2$s FROM %1$s WHERE id = 2"
        .formatted(table, String.join(", ", columns));
  }

  private void createTypes() {
    pg.execute(
        "CREATE TYPE mood AS ENUM ('sad', 'ok')",
        """
        CREATE TABLE types (id int PRIMARY KEY, b bool, i int8, f4 real, f8 float8, n numeric, d numeric(12,3), m money,
          day date, ts timestamp, tz timestamptz, t time, u uuid, s text, c char(4), j jsonb, bin bytea, e mood, iv interval,
          ints int[], texts text[], times timestamptz[], bins bytea[], cash money[], boxes box[])""",
        """
        INSERT INTO types VALUES
          (1, true, -9223372036854775808, 0.1, 1e-310, 100, 10.500, -1234.5, '0001-01-01', '1969-12-31 23:59:59.5', '9999-12-31 23:59:59.999999+00',
           '24:00', md5('a')::uuid, E'tab\\t\\\\N\\n\\013ü😀', 'a', '{"a": "\\n"}', '\\x00ff', 'sad', '1 year 2 sec',
           '{1,NULL}', ARRAY['NULL', NULL, '', 'a"\\,{}'], '{2020-01-01 10:00+02,infinity}', ARRAY['\\x00'::bytea], '{1000,-2}', '{(1,1),(0,0);(2,2),(0,0)}'),
          (2, false, 0, 'NaN', '-0', -0.00000000000000000001, 0, 0, 'infinity', '-infinity', '2020-02-29',
           '00:00:00.000001', md5('b')::uuid, '', '', 'null', '', 'ok', '0', '{}', '{}', '{}', '{}', '{}', '{}')""",
        "INSERT INTO types (id, f4, f8, day) VALUES (3, '-Infinity', 'NaN', '-infinity'), (4, NULL, NULL, NULL)",
        """
        CREATE TABLE narrow (id int PRIMARY KEY, flag bool, n numeric, x numeric, at timestamptz, ms timestamp, day date, iso text,
          code text, state mood, ip inet, ip6 inet, tags text[], text numeric(6,2), doc jsonb)""",
        """
        INSERT INTO narrow VALUES
          (1, true, 7.00, 0.1, '2020-01-01 10:00:00.9+00', '2020-01-01 10:00:00.12345', '2020-01-01', '2020-01-01T10:00+02:00', 'ab', 'sad', '10.0.0.1', '10.0.0.2', '{a,"b c"}', 1.5, '{}'),
          (2, false, -1, 2.5, 'infinity', '1950-01-01', 'infinity', '2021-01-01', 'abcd', 'ok', '1.2.3.4/32', '2001:db8::1', '{}', 0, '{"a": 1}')""");
    ch.execute(
        """
        CREATE TABLE narrow (id UInt32, flag UInt8, n Int16, x Float32, at DateTime('Asia/Tokyo'), ms DateTime64(3), day Date, iso DateTime,
          code FixedString(4), state Enum8('sad' = 1, 'ok' = 2), ip IPv4, ip6 IPv6, tags String, text LowCardinality(String), doc JSON,
          _version UInt64, _deleted UInt8) ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY id""",
        "CREATE TABLE clocked (id Int32, v String, at DateTime DEFAULT now()) ENGINE = ReplacingMergeTree(at) ORDER BY id");
  }

  private void createTables() {
    pg.execute(
        "CREATE TABLE names (tenant int, name text, v int, PRIMARY KEY (tenant, name))",
        "INSERT INTO names VALUES (1, 'Zoë''s\\{x}', 1), (1, 'a', 2), (2, '', 3)",
        "INSERT INTO names SELECT 1, 'n' || g, g FROM generate_series(1, 6000) g",
        "CREATE TABLE heap (v text); ALTER TABLE heap REPLICA IDENTITY FULL; INSERT INTO heap VALUES ('twice'), ('twice'), (NULL), ('gone')",
        "CREATE TABLE lines (v text); ALTER TABLE lines REPLICA IDENTITY FULL; INSERT INTO lines VALUES ('a'), ('b')",
        "CREATE TABLE secrets (email text PRIMARY KEY, pin text); INSERT INTO secrets VALUES ('ü@example.com', '1234')",
        "CREATE TABLE people (id int PRIMARY KEY, name text, born date); INSERT INTO people VALUES (1, 'Zoë', '2000-01-01'), (2, NULL, NULL)",
        "CREATE TABLE clicks (id int PRIMARY KEY, url text); INSERT INTO clicks VALUES (1, NULL), (2, E'a\\\\b\\tc')");
    if (SharedServers.POSTGRES.majorVersion() >= 11) {
      pg.execute(
          "CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY HASH (id)",
          "CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
          "CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1)");
    } else {
      pg.execute("CREATE TABLE parted (id int PRIMARY KEY)");
    }
    Stream.of("clocked", "eu", "us", "archive", "events")
        .forEach(table -> pg.execute("CREATE TABLE " + table + " (id int PRIMARY KEY, v text)"));
    pg.execute(
        "INSERT INTO parted SELECT generate_series(1, 20)",
        "INSERT INTO clocked VALUES (1, 'a'); INSERT INTO events VALUES (1, 'old'); INSERT INTO archive VALUES (1, 'a'), (2, 'b')",
        "INSERT INTO eu VALUES (1, 'eu'); INSERT INTO us VALUES (1, 'us'), (2, 'us')");
    if (SharedServers.POSTGRES.majorVersion() >= 15) {
      pg.execute(
          "INSERT INTO eu VALUES (2, 'filtered')",
          "CREATE PUBLICATION " + pg.name() + " FOR TABLE eu WHERE (id < 2)");
    }
  }

  private static Path compileScript(Path plugins) throws IOException {
    Path source = Files.writeString(plugins.resolve("Clicks.java"), SCRIPT);
    String jar = System.getProperty("walhouse.jar", "../standalone/target/walhouse.jar");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-cp", jar, source.toString()))
        .isZero();
    try (var out = new JarOutputStream(Files.newOutputStream(plugins.resolve("clicks.jar")))) {
      out.putNextEntry(new JarEntry("Clicks.class"));
      Files.copy(plugins.resolve("Clicks.class"), out);
    }
    return plugins;
  }
}
