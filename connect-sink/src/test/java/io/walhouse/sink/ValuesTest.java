package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.keyed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.config.SinkConfig;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Conversions into the columns of existing tables, and values at the edges. */
class ValuesTest {
  static Stream<Arguments> keysThatWouldMerge() {
    return Stream.of(
        Arguments.of(ValueKind.DATE, "Date32", 1, new Verbatim("infinity")),
        Arguments.of(ValueKind.TIMESTAMP, "DateTime", 1_000_000L, 1_500_000L),
        Arguments.of(ValueKind.TEXT, "Int32", "1", "01"),
        Arguments.of(
            ValueKind.TEXT,
            "UUID",
            "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
            "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"),
        Arguments.of(ValueKind.TEXT, "IPv6", "1.2.3.4", "::ffff:1.2.3.4"),
        Arguments.of(ValueKind.BYTES, "FixedString(2)", "a", "a\0"));
  }

  @ParameterizedTest
  @MethodSource("keysThatWouldMerge")
  void twoKeysNeverBecomeOne(ValueKind kind, String type, Object exact, Object twin) {
    Shape keys = shape("keys", new Column("k", DataType.of(kind), false, 1, type));
    try (SinkTaskDriver own = new SinkTaskDriver()) {
      own.send(own.begin(keys), own.insert(keys, exact));

      own.refuses(own.insert(keys, twin))
          .hasMessageContaining("would be stored like another value");
      assertThat(own.rows("keys_current")).hasSize(1);
    }
  }

  private static final String REFUSED = "refused";
  private static final long NOON = 1_700_000_000_123_456L;

  @AutoClose private static final SinkTaskDriver HOST = new SinkTaskDriver();
  private static final AtomicInteger TABLES = new AtomicInteger();

  private static Arguments is(ValueKind kind, Object value, String type, String expected) {
    return arguments(
        DataType.of(kind), kind == ValueKind.UNTYPED ? value : row(value)[0], type, expected);
  }

  static Stream<Arguments> cases() {
    DataType integers = DataType.of(ValueKind.INT32).toArray();
    return Stream.of(
        is(ValueKind.INT32, 255, "UInt8", "255"),
        is(ValueKind.INT32, 256, "UInt8", REFUSED),
        is(ValueKind.INT64, -1L, "UInt64", REFUSED),
        is(ValueKind.INT64, Long.MIN_VALUE, "Int256", "-9223372036854775808"),
        is(ValueKind.INT64, (1L << 53) + 1, "Float64", REFUSED),
        is(ValueKind.INT32, -7, "Decimal(38, 30)", "-7"),
        is(ValueKind.INT32, null, "Int32", REFUSED),
        is(ValueKind.INT32, null, "LowCardinality(Nullable(String))", null),
        is(ValueKind.BOOLEAN, true, "UInt8", "1"),
        is(ValueKind.BOOLEAN, true, "String", "t"),
        is(
            ValueKind.NUMERIC,
            new BigDecimal("18446744073709551615"),
            "UInt64",
            "18446744073709551615"),
        is(ValueKind.NUMERIC, new BigDecimal("19.99"), "Float32", "19.99"),
        is(ValueKind.NUMERIC, new BigDecimal("1.005"), "Decimal(9, 2)", REFUSED),
        is(ValueKind.NUMERIC, new BigDecimal("1e70"), "Decimal(76, 38)", REFUSED),
        is(ValueKind.NUMERIC, new Verbatim("NaN"), "Decimal(76, 38)", REFUSED),
        is(ValueKind.NUMERIC, new Verbatim("NaN"), "String", "NaN"),
        is(ValueKind.FLOAT64, new Verbatim("-0"), "Float64", "-0"),
        is(ValueKind.FLOAT32, new Verbatim("-Infinity"), "Float32", "-inf"),
        is(ValueKind.FLOAT64, Math.PI, "Float32", REFUSED),
        is(ValueKind.DATE, -1, "Date", REFUSED),
        is(ValueKind.DATE, 1, "DateTime", "1970-01-02 00:00:00"),
        is(ValueKind.DATE, new Verbatim("infinity"), "Date32", "9999-12-31"),
        is(ValueKind.DATE, new Verbatim("0044-03-15 BC"), "Date32", REFUSED),
        is(ValueKind.DATE, new Verbatim("0001-02-29 BC"), "Date32", "0000-02-29"),
        is(ValueKind.NUMERIC, new BigDecimal("1e-39"), "Decimal(76, 38)", REFUSED),
        is(ValueKind.UNTYPED, new BigDecimal("0.10000000000000001"), "Float64", "0.1"),
        is(ValueKind.UNTYPED, new BigDecimal("0.10000000000000001"), "Float32", "0.1"),
        is(ValueKind.UNTYPED, new BigDecimal("0.100000001"), "Float32", "0.1"),
        is(ValueKind.UNTYPED, new BigDecimal("9.9999999999999992e+22"), "Float64", "1e23"),
        is(ValueKind.UNTYPED, new BigDecimal("0.10000000000000003"), "Float32", REFUSED),
        is(ValueKind.UNTYPED, new BigDecimal("0.100000000000000001"), "Float64", REFUSED),
        is(
            ValueKind.TIMESTAMP,
            new Verbatim("-infinity"),
            "DateTime64(6)",
            "0000-01-01 00:00:00.000000"),
        is(ValueKind.TIMESTAMP, new Verbatim("infinity"), "DateTime", "2106-02-07 06:28:15"),
        is(ValueKind.TIMESTAMPTZ, NOON, "DateTime('Asia/Tokyo')", "2023-11-15 07:13:20"),
        is(ValueKind.TIMESTAMPTZ, NOON, "DateTime64(9)", "2023-11-14 22:13:20.123456000"),
        is(ValueKind.TIMESTAMPTZ, NOON, "Date", REFUSED),
        is(ValueKind.TIME, 86_400_000_000L, "String", "24:00:00"),
        is(ValueKind.ENUM, "it's", "Enum8('a, b' = -1, 'it\\'s' = 5)", "it's"),
        is(ValueKind.ENUM, "new", "Enum16('old' = 300)", REFUSED),
        is(ValueKind.TEXT, "192.168.0.1", "IPv4", "192.168.0.1"),
        is(ValueKind.TEXT, "192.168.0.0/24", "IPv4", REFUSED),
        is(ValueKind.TEXT, "2001:db8::1", "IPv6", "2001:db8::1"),
        is(ValueKind.TEXT, "10.0.0.1", "IPv6", "::ffff:10.0.0.1"),
        is(
            ValueKind.TEXT,
            "00112233-4455-6677-8899-aabbccddeeff",
            "UUID",
            "00112233-4455-6677-8899-aabbccddeeff"),
        is(ValueKind.JSON, "{\"a\": [1]}", "JSON", "{\"a\":[1]}"),
        is(ValueKind.JSON, "[1]", "JSON", REFUSED),
        is(
            ValueKind.JSON,
            "{\"a\": 1, \"b\": null}",
            "Map(LowCardinality(String), Nullable(Int8))",
            "{'a':1,'b':NULL}"),
        arguments(integers, Arrays.asList(1, null), "String", "{1,NULL}"),
        arguments(integers, Arrays.asList(1, null), "Array(Int32)", REFUSED),
        arguments(integers, new Verbatim("{{1},{2}}"), "Array(Int32)", REFUSED),
        arguments(integers, new Verbatim("{{1},{2}}"), "Array(Array(Int32))", "[[1],[2]]"),
        arguments(integers, new Verbatim("[0:0]={1}"), "Array(Int32)", REFUSED),
        arguments(integers, List.of(1), "Array(Array(Int32))", REFUSED),
        is(
            ValueKind.UNTYPED,
            "2024-02-29T10:00:00.5+02:00",
            "DateTime64(1)",
            "2024-02-29 08:00:00.5"),
        is(ValueKind.UNTYPED, "2023-02-29", "Date", REFUSED),
        is(ValueKind.UNTYPED, NOON, "DateTime64(6)", REFUSED),
        is(ValueKind.UNTYPED, "12.5", "Decimal(9, 2)", "12.5"),
        is(ValueKind.UNTYPED, "1234", "Decimal(9, 2)", REFUSED),
        is(ValueKind.UNTYPED, Map.of("scale", 1, "value", "BNI="), "Decimal(9, 2)", "123.4"),
        is(ValueKind.UNTYPED, List.of(List.of(1), List.of()), "Array(Array(UInt8))", "[[1],[]]"));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void convertsExactlyOrNotAtAll(DataType source, Object value, String type, String expected) {
    HOST.settings.put("errors.tolerance", "all");
    assertThat(store(HOST, source, value, type)).isEqualTo(expected);
  }

  @Test
  void settingsSayHowToReadWhatIsAmbiguous() {
    try (SinkTaskDriver host = new SinkTaskDriver()) {
      host.settings.putAll(Map.of(SinkConfig.TIME_UNIT, "micros", SinkConfig.DECIMALS, "base64"));
      DataType untyped = DataType.of(ValueKind.UNTYPED);
      assertThat(store(host, untyped, NOON, "DateTime64(3)")).isEqualTo("2023-11-14 22:13:20.123");
      assertThat(store(host, untyped, 2L, "Date")).isEqualTo("1970-01-03");
      assertThat(store(host, untyped, "BNI=", "Decimal(9, 2)")).isEqualTo("12.34");
    }
  }

  private static String store(SinkTaskDriver host, DataType source, Object value, String type) {
    String table = "t" + TABLES.incrementAndGet();
    host.db.execute("CREATE TABLE " + table + " (v " + type + ") ENGINE = Memory");
    host.deadLetters.clear();
    host.send(
        SinkTaskDriver.unordered(
            host.change(
                keyed(shape(table, column(0, "v", source)), RowIdentity.NONE),
                Op.INSERT,
                null,
                new Object[] {value})));
    return host.deadLetters.isEmpty() ? host.db.value("SELECT toString(v) FROM " + table) : REFUSED;
  }
}
