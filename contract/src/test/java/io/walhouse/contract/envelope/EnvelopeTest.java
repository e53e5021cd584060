package io.walhouse.contract.envelope;

import static io.walhouse.contract.envelope.ConverterRoundTrip.SCHEMALESS;
import static io.walhouse.contract.envelope.ConverterRoundTrip.SCHEMAS;
import static io.walhouse.contract.envelope.ConverterRoundTrip.record;
import static io.walhouse.contract.envelope.ConverterRoundTrip.through;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.debezium.transforms.ExtractNewRecordState;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.ChangeValues;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.ReplaceField;

class EnvelopeTest {
  private static final CommitPosition COMMIT = new CommitPosition(2, 900, 7, 1_000_001);
  private static final Shape SHAPE =
      new Shape(
          ArbitraryChanges.ORIGIN,
          List.of(
              new Column("id", DataType.of(ValueKind.INT64), false, 1, null),
              new Column("note", DataType.of(ValueKind.TEXT), true, 2, "LowCardinality(String)"),
              new Column("score", DataType.of(ValueKind.FLOAT64), true, 3, null)),
          List.of("id"),
          RowIdentity.KEY,
          new Route(null, "notes", null, false, false, false, List.of(), null));
  private static final Change INSERT =
      new Change(
          SHAPE,
          Op.INSERT,
          COMMIT,
          3,
          null,
          new Object[] {1L, ByteSlice.of("é"), new Verbatim("NaN")});
  private static final Change DELETE =
      new Change(SHAPE, Op.DELETE, COMMIT, 4, new Object[] {1L, null, null}, null);
  private static final Change SWEEP = Change.control(SHAPE, Op.SWEEP, COMMIT, 0);

  private final ChangeReader reader = new ChangeReader();

  @Property(seed = "1", tries = 150)
  void everyKindSurvivesJsonConverter(@ForAll(supplier = ArbitraryChanges.class) Change change) {
    ArbitraryChanges.assertSame(reader.read(through(SCHEMAS, record(change))).get(0), change);
  }

  @Property(seed = "2")
  void instantsAreWrittenAsJavaWritesThem(
      @ForAll @LongRange(min = -70_000_000_000_000_000L, max = 300_000_000_000_000_000L)
          long micros) {
    assertThat(IsoInstant.format(micros)).isEqualTo(ChangeValues.instant(micros).toString());
  }

  @Example
  void equalShapesAreOneInstance() {
    Envelope otherTopic = new Envelope("other", SHAPE);
    Change first = reader.read(through(SCHEMAS, record(INSERT))).get(0);
    Change second = reader.read(through(SCHEMAS, record(null, otherTopic.value(SWEEP)))).get(0);

    assertThat(second.shape()).isSameAs(first.shape());
  }

  @Example
  void withoutSchemasVersionsAndVerbatimsRemain() {
    Change insert = reader.read(through(SCHEMALESS, record(INSERT))).get(0);
    Change sweep = reader.read(through(SCHEMALESS, record(SWEEP))).get(0);

    assertThat(insert.version()).isEqualTo(INSERT.version());
    assertThat(insert.after()).containsExactly(1L, "é", new Verbatim("NaN"));
    assertThat(insert.shape().key()).containsExactly("id");
    assertThat(sweep.op()).isEqualTo(Op.SWEEP);
    assertThat(sweep.shape()).isSameAs(insert.shape());
  }

  @Example
  void aReshapedEnvelopeKeepsItsOrderAndRoute() {
    try (ReplaceField<SinkRecord> transform = new ReplaceField.Value<>()) {
      transform.configure(Map.of("exclude", "before"));
      Change read = reader.read(transform.apply(record(INSERT))).get(0);

      assertThat(read.version()).isEqualTo(INSERT.version());
      assertThat(read.after()).isEqualTo(INSERT.after());
      assertThat(read.shape().route()).isEqualTo(SHAPE.route());
      assertThat(read.shape().columns().get(1).override()).isEqualTo("LowCardinality(String)");
      assertThat(reader.read(transform.apply(record(DELETE))).get(0).before())
          .containsExactly(1L, null, null);
      assertThat(read.shape()).isEqualTo(SHAPE);
      assertThat(reader.read(transform.apply(record(SWEEP))).get(0).shape()).isSameAs(read.shape());
    }
  }

  @Example
  void aTransformThatTakesTheVersionIsNamed() {
    try (ReplaceField<SinkRecord> transform = new ReplaceField.Value<>()) {
      transform.configure(Map.of("exclude", "source"));

      assertThatThrownBy(() -> reader.read(transform.apply(record(INSERT))))
          .hasMessageContaining("has lost the fields source in a transform");
    }
  }

  @Example
  void debeziumFlattensRowsAndDropsControlEvents() {
    try (ExtractNewRecordState<SinkRecord> flatten = new ExtractNewRecordState<>()) {
      flatten.configure(Map.of("add.fields", "op"));
      SinkRecord flat = through(SCHEMALESS, flatten.apply(record(INSERT)));
      Change insert = reader.read(flat).get(0);
      Change delete = reader.read(through(SCHEMALESS, flatten.apply(record(DELETE)))).get(0);

      assertThat(flat.value().toString()).contains("__op=c", "note=é");
      assertThat(insert.shape().origin().table()).isEqualTo(SHAPE.origin().table());
      assertThat(insert.shape().columns())
          .extracting(Column::name)
          .containsExactly("id", "note", "score");
      assertThat(delete.op()).isEqualTo(Op.DELETE);
      assertThat(delete.before()).containsExactly(1L);
      assertThat(flatten.apply(record(SWEEP))).isNull();
    }
  }
}
