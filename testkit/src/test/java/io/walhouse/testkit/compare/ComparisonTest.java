package io.walhouse.testkit.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.testkit.ChildProcess;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
  private static final String NUMBERS =
      "SELECT number + 1 AS id, toString(id) AS v FROM numbers(100000)";

  private static PostgresDatabase postgres;
  private static ClickHouseDatabase clickHouse;

  @BeforeAll
  static void start() {
    postgres = PostgresServer.start().createDatabase();
    clickHouse = ClickHouseServer.start().createDatabase();
    postgres.execute(
        "CREATE DOMAIN price AS numeric(9, 3)",
        "CREATE DOMAIN prices AS numeric[]",
        "CREATE TABLE t AS SELECT id, id::text AS v FROM generate_series(1, 100000) id");
  }

  @AfterAll
  static void stop() {
    postgres.server().close();
    clickHouse.server().close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          true | true | false
          NULL::text | NULL | '\\\\N'
          ''::text | '' | NULL
          E'é\\t\\n\\r\\\\''' | 'é\\t\\n\\r\\\\''' | 'e\\t\\n\\r\\\\'''
          '\\x00ff0a'::bytea | unhex('00ff0a') | unhex('00fe0a')
          100.500::price | toDecimal256('100.5', 38) | toDecimal256('10.5', 38)
          '-1234.50'::money | toDecimal64('-1234.5', 2) | toDecimal64('1234.5', 2)
          0.1::float4 | toFloat32(0.1) | toFloat32(0.10000001)
          '-0'::float8 | -0.0 | 0.0
          '{NaN,-Infinity,1e300}'::float8[] | [nan, -inf, 1e300] | [nan, inf, 1e300]
          'infinity'::date | (SELECT * FROM format(RowBinary, 'd Date32', unhex('a0c02c00'))) | toDate32('2299-12-31')
          '-infinity'::date | (SELECT * FROM format(RowBinary, 'd Date32', unhex('5805f5ff'))) | toDate32('1900-01-01')
          'infinity'::timestamp | fromUnixTimestamp64Micro(253402300799999999) | fromUnixTimestamp64Micro(253402300799999998)
          '-infinity'::timestamptz | fromUnixTimestamp64Micro(-62167219200000000) | fromUnixTimestamp64Micro(-62135596800000000)
          '2020-01-01 09:00:10.5+09'::timestamptz | toDateTime64('2020-01-01 09:00:10.5', 6, 'Asia/Tokyo') | toDateTime64('2020-01-01 09:00:10.5', 6, 'UTC')
          '1 day 2 hours'::interval | '1 day 02:00:00' | 'P1DT2H'
          NULL::int[] | emptyArrayInt32() | [NULL]
          ARRAY['a,"b', NULL, 'NULL', E'\\n'] | ['a,"b', NULL, 'NULL', '\\n'] | ['a,"b', NULL, NULL, '\\n']
          '[0:1][1:1]={{1},{2}}'::int[] | [[1], [2]] | [1, 2]
          '{1.50}'::prices | [toDecimal32('1.5', 3)] | [toDecimal32('15', 3)]
          ARRAY['\\x00ff'::bytea] | [unhex('00ff')] | ['\\\\x00ff']
          '{(1,1),(0,0);(2,2),(0,0)}'::box[] | ['(1,1),(0,0)', '(2,2),(0,0)'] | ['(1,1)', '(0,0)']
          """)
  void tellsAValueFromItsNeighbour(String value, String same, String other) {
    assertThat(compareValues(value, same)).isEmpty();
    assertThat(compareValues(value, other)).isNotEmpty();
  }

  @Test
  void ignoresTheOrderOfRowsAndColumns() {
    against("SELECT v, id FROM (" + NUMBERS + ") ORDER BY id DESC").assertEqual();
  }

  @Test
  void namesAWrongValueAMissingRowAndADuplicate() {
    String planted =
        "WITH t AS (%s) SELECT id, if(id = 7, 'x', v) AS v FROM t WHERE id != 8 UNION ALL SELECT 9, '9'";
    assertThat(against(planted.formatted(NUMBERS)).differences())
        .containsExactly(
            "rows differ: Postgres has 100000, ClickHouse has 100000",
            "row id='7': v is '7' in Postgres but 'x' in ClickHouse",
            "missing from ClickHouse: id='8', v='8'",
            "extra in ClickHouse: id='9', v='9'");
  }

  @Test
  void namesDifferentColumns() {
    assertThat(against("SELECT 1 AS id, '1' AS w").differences())
        .containsExactly("columns are [id, v] in Postgres but [id, w] in ClickHouse");
  }

  @Test
  void stopsWaitingAtTheTimeoutOrWhenTheProcessDies() {
    Comparison noView = Comparison.ofTable(postgres, clickHouse, "t");
    assertThatThrownBy(() -> noView.awaitEqual(Duration.ofMillis(200)))
        .hasMessageContaining("UNKNOWN_TABLE");
    try (var process =
        new ChildProcess(new ProcessBuilder("sh", "-c", "echo last words; exit 3"))) {
      assertThatThrownBy(() -> noView.awaitEqual(process))
          .hasMessageContainingAll("exited with 3", "last words");
    }
  }

  private static List<String> compareValues(String inPostgres, String inClickHouse) {
    return Comparison.ofQueries(
            postgres,
            "SELECT " + inPostgres + " AS v",
            clickHouse,
            "SELECT " + inClickHouse + " AS v")
        .differences();
  }

  private static Comparison against(String clickHouseSql) {
    return Comparison.ofQueries(postgres, "TABLE t", clickHouse, clickHouseSql);
  }
}
