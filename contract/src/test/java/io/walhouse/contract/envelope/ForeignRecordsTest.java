package io.walhouse.contract.envelope;

import static io.walhouse.contract.envelope.ConverterRoundTrip.record;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.TableName;
import io.walhouse.contract.Verbatim;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ForeignRecordsTest {
  private static final String KEY = "{'id': 1}";

  private final ChangeReader reader = new ChangeReader();

  private List<Change> read(String key, String value) {
    return reader.read(
        record(
            key == null ? null : key.replace('\'', '"'),
            value == null ? null : value.replace('\'', '"').getBytes(UTF_8)));
  }

  @Test
  void plainJsonIsAppendedToATableNamedAsTheTopic() {
    Change first = read("user-7", "{'b': 0.12345678901234567890, 'a': [1]}").get(0);
    Change second = read(null, "{'a': null, 'b': 'x'}").get(0);

    assertThat(first.shape().origin().table())
        .isEqualTo(new TableName("", ConverterRoundTrip.TOPIC));
    assertThat(first.shape().identity()).isEqualTo(RowIdentity.NONE);
    assertThat(first.commit().isOrdered()).isFalse();
    assertThat(first.after()).containsExactly(List.of(1), new BigDecimal("0.12345678901234567890"));
    assertThat(second.shape()).isSameAs(first.shape());
    assertThat(read("user-7", null)).isEmpty();
  }

  @Test
  void aPlainStructKeepsNullsNestingAndNanoseconds() {
    Schema inner =
        SchemaBuilder.struct()
            .field("at", Timestamp.SCHEMA)
            .field("n", SchemaBuilder.map(Schema.INT32_SCHEMA, Schema.INT8_SCHEMA).build())
            .build();
    Schema schema =
        SchemaBuilder.struct()
            .field("level", SchemaBuilder.int32().optional().defaultValue(5).build())
            .field("inner", inner)
            .field("at", SchemaBuilder.int64().name("io.debezium.time.NanoTimestamp").build())
            .build();
    Struct nested =
        new Struct(inner)
            .put("at", Date.from(Instant.ofEpochMilli(1500)))
            .put("n", Map.of(1, (byte) 2));
    Struct value = new Struct(schema).put("inner", nested).put("at", 1L);

    assertThat(reader.read(record(null, value)).get(0).after())
        .containsExactly(
            null,
            ByteSlice.of("{\"at\":\"1970-01-01 00:00:01.5\",\"n\":{\"1\":2}}"),
            new Verbatim("1970-01-01 00:00:00.000000001"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"'__op': 'd'", "'__deleted': 'true'", "'__deleted': true, '__op': 'd'"})
  void aFlattenedDeleteHoldsOnlyItsKey(String marker) {
    Change delete = read(KEY, "{'id': 1, 'n': 0, '__lsn': 8, " + marker + "}").get(0);

    assertThat(delete.op()).isEqualTo(Op.DELETE);
    assertThat(delete.shape().origin().table()).isEqualTo(new TableName("public", "t"));
    assertThat(delete.shape().identity()).isEqualTo(RowIdentity.KEY);
    assertThat(delete.shape().columns())
        .extracting(Column::name)
        .containsExactly("__lsn", "id", "n");
    assertThat(delete.before()).containsExactly(null, 1, null);
  }

  @Test
  void aTombstoneDeletesUnlessItFollowsItsDelete() {
    read(KEY, "{'id': 1, '__op': 'd'}");
    assertThat(read(KEY, null)).isEmpty();

    read(KEY, "{'id': 1, '__op': 'd'}");
    assertThat(read("{'id': 2}", null).get(0).before()).containsExactly(2);

    read(KEY, "{'id': 1, '__op': 'd'}");
    read(KEY, "{'id': 1, '__op': 'c'}");
    assertThat(read(KEY, null).get(0).op()).isEqualTo(Op.DELETE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'serverName': 'pg'} | {'ts_ms': 1}
          {'id': '5:1'}        | {'status': 'END', 'id': '5:1', 'event_count': 1, 'data_collections': []}
          {'prefix': 'p'}      | {'op': 'm', 'source': {}, 'message': {}}
          {'databaseName': ''} | {'source': {}, 'ddl': 'DROP', 'tableChanges': []}
          """)
  void debeziumsBookkeepingIsPassedOver(String key, String value) {
    assertThat(read(key, value)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
                       | {'a': 1                                       | neither a Struct nor a JSON object
                       | 17                                            | neither a Struct nor a JSON object
                       | {}                                            | has no columns
                       | {'schema': {'type': 'struct'}, 'payload': {}} | schemas.enable=true
                       | {'op': 'c', 'source': {}, 'after': null}      | has no columns
          {'id': 1}    | {'id': 1, '__op': 'x'}                        | operation that is not known
          Struct{id=1} | {'id': 1, '__op': 'c'}                        | key without column names
          """)
  void whatCannotBeReadIsAProblem(String key, String value, String message) {
    assertThatThrownBy(() -> read(key, value))
        .isInstanceOf(ActionableException.class)
        .hasMessageContainingAll(ConverterRoundTrip.TOPIC, message);
  }
}
