package io.walhouse.it.behaviour;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.WalhouseProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ValuesIT extends BehaviourTestBase {
  private static final String TIMESTAMP = "DateTime64(6, 'UTC')";

  /** A Postgres type, its ClickHouse type, and the texts of some values. */
  private record Family(String postgres, String clickHouse, List<String> values) {}

  private static Family family(String postgres, String clickHouse, String... values) {
    return new Family(postgres, clickHouse, List.of(values));
  }

  private static List<Family> families() {
    List<Family> all =
        new ArrayList<>(
            List.of(
                family("bool", "Bool", "t", "f"),
                family("int2", "Int16", "-32768", "32767"),
                family("int4", "Int32", "-2147483648", "2147483647"),
                family("int8", "Int64", "-9223372036854775808", "9223372036854775807"),
                family(
                    "float4",
                    "Float32",
                    "NaN",
                    "Infinity",
                    "-Infinity",
                    "-0",
                    "0.1",
                    "3.4028235e38"),
                family(
                    "float8",
                    "Float64",
                    "NaN",
                    "Infinity",
                    "-Infinity",
                    "-0",
                    "0.30000000000000004",
                    "1e-300"),
                family("uuid", "UUID", "ffffffff-0000-4000-8000-0123456789ab"),
                family("numeric(9,2)", "Decimal(9, 2)", "-9999999.99", "0.01", "0"),
                family("numeric(76,10)", "Decimal(76, 10)", "9".repeat(66) + ".0000000001"),
                family("numeric", "Decimal(76, 38)", "1e37", "-1e-38", "1.50"),
                family("money", "Decimal(19, 2)", "-92233720368547758.08", "1234.56"),
                family(
                    "date",
                    "Date32",
                    "0001-01-01",
                    "9999-12-31",
                    "1582-10-10",
                    "infinity",
                    "-infinity"),
                family(
                    "timestamp",
                    TIMESTAMP,
                    "0001-01-01 00:00",
                    "9999-12-31 23:59:59.999998",
                    "1969-12-31 23:59:59.5",
                    "infinity",
                    "-infinity"),
                family(
                    "timestamptz",
                    TIMESTAMP,
                    "0001-01-01 00:00+00",
                    "2024-03-10 02:30-08",
                    "1890-01-01 00:00",
                    "infinity",
                    "-infinity"),
                family(
                    "text",
                    "String",
                    "",
                    "😀 é",
                    "\\N \\\\ \" ' {,}",
                    "a\tb\nc\rd\b\f\013",
                    "NULL",
                    "__debezium_unavailable_value"),
                family("varchar(5)", "String", "äöü"),
                family("char(4)", "String", "a"),
                family("json", "String", "{ \"b\":1,  \"b\":\"\\u00e9\" }", "null"),
                family("jsonb", "String", "{\"n\": 1.000000000000000000001, \"s\": \"\\n\"}"),
                family("xml", "String", "<a b=\"c\">d</a>"),
                family("bytea", "String", "\\x", "\\x00ff5c0a"),
                family("mood", "LowCardinality(String)", "so so", "glad"),
                family("time", "String", "24:00", "00:00", "12:34:56.00001"),
                family("timetz", "String", "12:00+05:30"),
                family("interval", "String", "1 year -2 days 03:04:05.6"),
                family("tstzrange", "String", "[2020-01-01 00:00+02,infinity)", "empty"),
                family("inet", "String", "10.0.0.1/8", "::1"),
                family("varbit", "String", "00101"),
                family("box", "String", "(1,2),(3,4)"),
                family("tsvector", "String", "a:1 b:2"),
                family("oid", "String", "4294967295"),
                family("pair", "String", "(2020-01-02,\"a b\")", "(,)"),
                family("citext", "String", "MiXed")));
    if (POSTGRES >= 11) {
      all.add(family("price", "Decimal(6, 3)", "123.456"));
    }
    if (POSTGRES >= 15) {
      all.add(family("numeric(3,-2)", "Decimal(5, 0)", "-12300"));
      all.add(family("numeric(2,5)", "Decimal(5, 5)", "0.00012"));
    }
    return all;
  }

  /** Each family has a column of its values, and one of arrays of them. */
  private static String rows(List<Family> families, int firstId) {
    return IntStream.range(0, 7)
        .mapToObj(
            row ->
                families.stream()
                    .map(family -> cells(family, row))
                    .collect(joining(", ", "(" + (firstId + row) + ", ", ")")))
        .collect(joining(", ", "INSERT INTO t VALUES ", ""));
  }

  private static String cells(Family family, int row) {
    if (row >= family.values.size()) {
      return row == 6 ? "NULL, NULL" : "NULL, '{}'";
    }
    String value = "$v$" + family.values.get(row) + "$v$::" + family.postgres;
    return value + ", ARRAY[" + value + ", NULL, " + value + "]";
  }

  @Test
  void everyTypeIsTheSameInStreamAndBackfillWhateverTheServersSettings() {
    List<Family> families = families();
    List<String> definitions = new ArrayList<>(List.of("id int PRIMARY KEY"));
    List<String> expected = new ArrayList<>(List.of("id Int32"));
    for (int i = 0; i < families.size(); i++) {
      Family family = families.get(i);
      String nullable =
          family.clickHouse.replaceFirst("^(LowCardinality\\()?(.*)$", "$1Nullable($2)");
      definitions.add("one%1$d %2$s, many%1$d %2$s[]".formatted(i, family.postgres));
      expected.add("one" + i + " " + nullable);
      expected.add("many" + i + " Array(" + nullable + ")");
    }
    pg.execute(
        "CREATE TYPE mood AS ENUM ('so so', 'glad'); CREATE TYPE pair AS (d date, t text)",
        "CREATE DOMAIN price AS numeric(6,3); CREATE EXTENSION citext",
        "CREATE TABLE t (" + String.join(", ", definitions) + ")",
        rows(families, 0));
    onEach(
        List.of(
            "TimeZone = 'Asia/Kathmandu'",
            "DateStyle = 'SQL, DMY'",
            "IntervalStyle = iso_8601",
            "bytea_output = escape",
            "extra_float_digits = -5"),
        "ALTER DATABASE " + pg.name() + " SET @");
    startAndAwait("t");

    pg.execute(rows(families, 10), "UPDATE t SET id = id + 20 WHERE id = 1");
    awaitEqual("t");
    assertThat(columns("t_current")).containsExactlyElementsOf(expected);
  }

  @Test
  void aLatin1DatabaseArrivesAsUtf8() {
    use(
        SharedServers.POSTGRES.createDatabase("ENCODING LATIN1 TEMPLATE template0"),
        SharedServers.CLICKHOUSE.createDatabase());
    pg.execute(
        "CREATE TABLE t (clé text PRIMARY KEY, v text[], big text)",
        "INSERT INTO t VALUES ('é', '{ÿ}', 'ß' || " + LARGE + ")");
    startAndAwait("t");

    pg.execute("INSERT INTO t VALUES ('ü', '{ñ}')", "UPDATE t SET clé = 'à' WHERE clé = 'é'");
    awaitEqual("t");
    assertThat(ch.value("SELECT hex(min(`clé`)) FROM t_current")).isEqualTo("C3A0");
  }

  @Test
  void aValueOf50MegabytesArrivesOrNamesKafkasLimit() {
    String insert = "INSERT INTO t VALUES (%d, 0, repeat('0123456789', 5000000))";
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, n int, v text)", insert.formatted(1));
    pipeline.launch();
    if (host != HostKind.STANDALONE) {
      assertThat(pipeline.awaitFailure()).contains("max.request.size");
      return;
    }
    Runnable compare =
        () ->
            awaitSame(
                "SELECT id, n, md5(v) FROM t",
                "SELECT id, n, lower(hex(MD5(v))) AS md5 FROM t_current");
    compare.run();
    pg.execute(insert.formatted(2), "UPDATE t SET n = 1");
    compare.run();
  }

  @Test
  void nearValuesReplicateAndVerifySeesTheirDamage() {
    List<String> tables = List.of("t", "heap");
    String columns =
        "n numeric, ns numeric[], at timestamptz, day date, days date[], x int[], grid int[][], words text[][], boxes box[][], cash money[], big text[]";
    String near =
        """
        INSERT INTO @ (id, n, ns, day, days, x, grid, words, boxes, cash) VALUES
          (#1, (10.0/3)*(1.0/7)*(2.0/9), ARRAY[1.5, NULL, -1e-60], '20266-03-01', '{0044-03-15 BC,infinity}',
           '{1,2}', '{{1,2},{3,NULL}}', $${{"a}","\\"{"},{"é, b",NULL}}$$, '{{(1,2),(3,4)};{(0,0),(1,1)}}', '[0:1]={1234.5,-1}'),
          (#2, 1.5, '{}', '0001-06-01 BC', '[2:2]={2020-01-01}', NULL, '{7,8}', '{}', '{(1,2),(3,4);(0,0),(1,1)}', NULL);
        UPDATE @ SET x[0] = 4, big[0] = %s WHERE id = #1;
        SET LOCAL TimeZone = 'America/New_York'; UPDATE @ SET at = '9999-12-31 23:59:59' WHERE id = #1;
        SET LOCAL TimeZone = 'Europe/Berlin'; UPDATE @ SET at = '0001-01-01' WHERE id = #2"""
            .formatted(LARGE);
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, " + columns + ")",
        "CREATE TABLE heap (id int, " + columns + "); ALTER TABLE heap REPLICA IDENTITY FULL",
        "INSERT INTO t (id) VALUES (0)",
        near.replace("@", "heap").replace("#", "1"));
    settings.mapper =
        mapper(
            "{'source_table': 't'}",
            "{'source_table': 'heap'}",
            "{'source_table': 't', 'dest_table': 'log', 'mode': 'append'}");
    startAndAwait("t", "heap");
    onEach(tables, near.replace("#", "2"), near.replace("#", "3"));
    awaitEqual(tables);
    onEach(tables, "UPDATE @ SET n = n + 1e-50 WHERE id = 21", "DELETE FROM @ WHERE id > 30");
    awaitEqual(tables);
    awaitSame("SELECT * FROM t", "SELECT * FROM log_current");
    awaitSame("SELECT id, round(n, 38) AS n FROM t", "SELECT id, n FROM t_current");

    assertThat(
            ch.query(
                "SELECT at, day, days, x, x__exact, grid, at__exact FROM t_current WHERE id > 0 ORDER BY id"))
        .map(Object::toString)
        .containsExactly(
            "[9999-12-31 23:59:59.999999, 9999-12-31, ['0000-01-01','9999-12-31'], [4,1,2], [0:2]={4,1,2}, [[1,2],[3,NULL]], 10000-01-01 04:59:59+00]",
            "[0000-12-31 23:06:32.000000, 0000-06-01, ['2020-01-01'], [], null, [[7,8]], null]");
    ch.execute(
        "ALTER TABLE t UPDATE x__exact = if(id = 21, NULL, x__exact), n__exact = if(id = 22, '1', n__exact) WHERE 1 SETTINGS mutations_sync = 1");
    awaitBackfills("t");
    try (WalhouseProcess verify = pipeline.command("verify")) {
      assertThat(verify.awaitExit()).as(verify::output).isOne();
      assertThat(verify.output())
          .containsPattern("id=21 +in x__exact\\n")
          .containsPattern("id=22 +in n__exact\\n")
          .contains(".heap: equal", ".log: equal");
    }
  }

  @Test
  void aValueWithoutAHomeHoldsItsTableUntilItsColumnHasAnotherType() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, odd numeric(9,2), huge numeric, grid int[], doc jsonb)",
        "INSERT INTO t VALUES (0, 1, 2, '{3}', '{\"a\": 4}')");
    List<String> types = new ArrayList<>();
    map(types);
    startAndAwait("t");
    pg.execute(
        """
        INSERT INTO t (id, odd) VALUES (1, 'NaN'); INSERT INTO t (id, huge) VALUES (2, 1e70);
        INSERT INTO t (id, grid) VALUES (3, '{{1,2},{3,4}}')""");

    String nested = "Array(Array(Nullable(Int32)))";
    assertThat(pipeline.awaitHold("column odd of public.t")).contains("id=1", "String");
    retype(types, "'odd': 'String'");
    assertThat(pipeline.awaitHold("column huge of public.t")).contains("id=2", "String");
    retype(types, "'huge': 'UInt256', 'doc': 'JSON'");
    assertThat(pipeline.awaitHold("column grid of public.t"))
        .contains("id=3", "2 dimensions", nested);
    retype(types, "'grid': '" + nested + "'");

    awaitSame(
        "SELECT id, odd::text, huge::text, grid, doc->>'a' AS a FROM t",
        "SELECT id, odd, huge, grid, grid__exact, doc.a::Nullable(String) AS a FROM t_current");
    assertThat(columns("t_current"))
        .contains("huge Nullable(UInt256)", "doc Nullable(JSON)", "grid " + nested);
  }

  private void retype(List<String> types, String more) {
    types.add(more);
    map(types);
    pipeline.editMapper();
  }

  private void map(List<String> types) {
    settings.mapper = mapper("{'source_table': 't', 'types': {" + String.join(",", types) + "}}");
  }
}
