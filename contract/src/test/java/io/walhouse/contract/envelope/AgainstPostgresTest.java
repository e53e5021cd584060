package io.walhouse.contract.envelope;

import static io.walhouse.contract.envelope.ConverterRoundTrip.SCHEMALESS;
import static io.walhouse.contract.envelope.ConverterRoundTrip.SCHEMAS;
import static io.walhouse.contract.envelope.ConverterRoundTrip.through;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.PostgresText;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.ValueKind;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real Postgres judges our texts, and a real Debezium writes the records. */
class AgainstPostgresTest {
  private static final List<String> SAMPLES =
      """
      true::bool; -3::int2; 7::int4; 8::int8; 1.1::float4; 1e-7::float8; '-Infinity'::float8
      '-12.30'::numeric(8,2); 0.000000000000000000001::numeric; '\\x00ff'::bytea; 'é😀'::text
      '6ba7b810-9dad-11d1-80b4-00c04fd430c8'::uuid; '{"a": 1}'::jsonb; 'ok'::mood; '<a/>'::xml
      '0001-01-01'::date; '9999-12-31'::date; 'infinity'::date; '-infinity'::date
      '01:02:03.004'::time(3); '01:02:03.004'::time; '24:00'::time; '01:02:03.5+00'::timetz
      '1969-12-31 23:59:59.999'::timestamp(3); '2024-02-29 01:02:03.004'::timestamp
      'infinity'::timestamp; '-infinity'::timestamp; 'infinity'::timestamptz
      '2024-01-01 05:30:00.000001+05:30'::timestamptz; '0044-03-15 12:00+00 BC'::timestamptz
      '1 year 2 mons -3 days 04:05:06.5'::interval; '0'::interval; '-100:00:00.25'::interval
      '0010100001'::bit(10); '10.0.0.0/8'::inet; '[1,5)'::int4range; 'bb=>NULL,c=>"\\""'::hstore
      '(1.5,-2)'::point; '((0,0),(2,3))'::box; '[(0,0),(1,1)]'::lseg; '((0,0),(1,1),(2,0))'::path
      '((0,0),(1,1),(2,0))'::polygon; '<(1,2),3>'::circle; '{1,2,3}'::line
      '{1,NULL}'::int4[]; '{"a b","","NULL","\\\\",é}'::text[]; '{1.50}'::numeric(4,2)[]; '{}'::date[]
      """
          .lines()
          .flatMap(line -> List.of(line.split("; ", -1)).stream())
          .toList();
  private static final String LARGE =
      "(SELECT %s FROM generate_series(1, 3000) n, md5(n::text) digest)";

  private static PostgresServer server;
  private static PostgresDatabase database;

  private final ChangeReader reader = new ChangeReader();

  @BeforeAll
  static void start() {
    server = PostgresServer.start();
    database = server.createDatabase();
    database.execute("CREATE EXTENSION hstore", "CREATE TYPE mood AS ENUM ('ok')");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void floatsAreWrittenAsPostgresWritesThem() {
    Random random = new Random(1);
    List<Double> numbers =
        new ArrayList<>(List.of(0.0, -0.0, 1e15, 1e14, 1e6, 1e5, 1e-4, 1e-5, Double.NaN));
    random
        .doubles(300)
        .forEach(n -> numbers.add((n - 0.5) * Math.pow(10, random.nextInt(27) - 20)));
    List<List<String>> texts =
        database.query(
            numbers.stream()
                .map(n -> "('%s'::float8::text, '%s'::float4::text)".formatted(n, n.floatValue()))
                .collect(joining(",", "VALUES ", "")));

    assertThat(numbers)
        .map(
            n ->
                List.of(
                    PostgresText.of(DataType.of(ValueKind.FLOAT64), ChangeValues.of(n)),
                    PostgresText.of(
                        DataType.of(ValueKind.FLOAT32),
                        ChangeValues.of(Float.valueOf(n.floatValue())))))
        .isEqualTo(texts);
  }

  @ParameterizedTest
  @ValueSource(strings = {"adaptive", "connect", "isostring", "nanoseconds", "structured"})
  void everyTypeOfDebeziumGivesPostgresOwnText(String mode) throws Exception {
    String table = "types_" + mode;
    database.execute("CREATE TABLE %s AS SELECT %s".formatted(table, columns("%2$s AS c%1$d")));
    List<String> texts =
        database
            .query(
                "SELECT %s FROM %s, set_config('TimeZone', 'UTC', true)"
                    .formatted(columns("concat(c%d)"), table))
            .get(0);
    Map<String, String> settings =
        Map.of(
            "time.precision.mode", mode,
            "interval.handling.mode", "string",
            "hstore.handling.mode", "map");

    try (StockDebezium debezium = new StockDebezium(database, table, settings)) {
      SourceRecord copied = debezium.next();
      database.execute("INSERT INTO %1$s TABLE %1$s".formatted(table));
      SoftAssertions softly = new SoftAssertions();
      for (SourceRecord record : List.of(copied, debezium.next())) {
        Change change = reader.read(record).get(0);
        for (int i = 0; i < texts.size(); i++) {
          if (texts.get(i).equals("24:00:00") && mode.matches("isostring|structured")) {
            continue; // Debezium itself loses it.
          }
          Object value = change.after()[i];
          softly
              .assertThat(
                  value == null
                      ? null
                      : PostgresText.of(change.shape().columns().get(i).type(), value))
              .as("%s of %s", change.op(), SAMPLES.get(i))
              .isEqualTo(texts.get(i));
        }
      }
      softly.assertAll();
    }
  }

  private static String columns(String format) {
    return IntStream.range(0, SAMPLES.size())
        .mapToObj(i -> format.formatted(i, SAMPLES.get(i)))
        .collect(joining(", "));
  }

  @Test
  void oldRowsAreTrustedOnlyWhenTheyAreWhole() throws Exception {
    database.execute(
        """
        CREATE TABLE items (id serial PRIMARY KEY, n int NOT NULL, state text NOT NULL DEFAULT 'new',
          note text DEFAULT 'none', at timestamptz NOT NULL DEFAULT now())""",
        "INSERT INTO items VALUES (1, 5, 'old', NULL), (2, 6, 'old', NULL)");
    try (StockDebezium debezium = new StockDebezium(database, "items", Map.of())) {
      Change copied = reader.read(through(SCHEMAS, debezium.next())).get(0);
      debezium.next();
      database.execute(
          "DELETE FROM items WHERE id = 1",
          "ALTER TABLE items REPLICA IDENTITY FULL",
          "UPDATE items SET n = 7",
          "TRUNCATE items");
      SourceRecord deleted = debezium.next();
      Change delete = reader.read(through(SCHEMAS, deleted)).get(0);
      List<Change> tombstone = reader.read(through(SCHEMAS, debezium.next()));
      Change update = reader.read(through(SCHEMAS, debezium.next())).get(0);
      Change truncate = reader.read(through(SCHEMAS, debezium.next())).get(0);

      assertThat(copied.op()).isEqualTo(Op.READ);
      assertThat(copied.shape().origin().table().toString()).isEqualTo("public.items");
      assertThat(copied.after()).startsWith(1, 5, ByteSlice.of("old"), null);
      assertThat(delete.shape().identity()).isEqualTo(RowIdentity.KEY);
      assertThat(delete.before()).containsExactly(1, null, null, null, null);
      assertThat(reader.read(through(SCHEMALESS, deleted)).get(0).before()).containsOnly(1L, null);
      assertThat(tombstone).isEmpty();
      assertThat(update.shape().identity()).isEqualTo(RowIdentity.KEY_AND_OLD_ROW);
      assertThat(update.before()).startsWith(2, 6);
      assertThat(truncate.op()).isEqualTo(Op.TRUNCATE);
      assertThat(truncate.shape()).isSameAs(update.shape());
    }
  }

  @Test
  void thePlaceholderOfAnUnchangedValueIsRefusedInEveryType() throws Exception {
    Map<String, String> large =
        Map.of(
            "text", "string_agg(digest, '')",
            "bytea", "string_agg(digest, '')::bytea",
            "jsonb", "jsonb_agg(digest)",
            "text[]", "array_agg(digest)",
            "int8[]", "array_agg(hashtextextended(digest, 0))",
            "uuid[]", "array_agg(digest::uuid)",
            "hstore", "hstore(array_agg(digest))");
    database.execute("CREATE TABLE large (id serial PRIMARY KEY)", "INSERT INTO large VALUES (0)");
    try (StockDebezium debezium = new StockDebezium(database, "large", Map.of())) {
      debezium.next();
      for (Map.Entry<String, String> type : large.entrySet()) {
        database.execute(
            "ALTER TABLE large ADD \"%1$s\" %1$s".formatted(type.getKey()),
            "INSERT INTO large (\"%s\") %s"
                .formatted(type.getKey(), LARGE.formatted(type.getValue())),
            "UPDATE large SET id = id WHERE \"%s\" IS NOT NULL".formatted(type.getKey()));
        assertThat(reader.read(debezium.next())).hasSize(1);
        SourceRecord update = debezium.next();
        for (var converter : List.of(SCHEMAS, SCHEMALESS)) {
          assertThatThrownBy(() -> reader.read(through(converter, update)), type.getKey())
              .hasMessageContainingAll("Column " + type.getKey(), "REPLICA IDENTITY FULL");
        }
      }
    }
  }
}
