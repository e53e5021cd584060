package io.walhouse.contract.envelope;

import static org.assertj.core.api.Assertions.assertThat;

import io.apicurio.registry.utils.converter.avro.AvroData;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.CommitPosition;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.ReplaceField;

/** Records through Apicurio's mapping to Avro and Avro's own bytes, without a registry. */
class AvroTest {

  private static final String TOPIC = "eu-1.public.2024-orders";
  private static final CommitPosition COMMIT = new CommitPosition(1, 900, 7, 1_000_001);

  private final AvroData avro = new AvroData(100);
  private final ChangeReader reader = new ChangeReader();

  @Property(seed = "1", tries = 60)
  void everyKindSurvives(@ForAll(supplier = ArbitraryChanges.class) Change change)
      throws IOException {
    ArbitraryChanges.assertSame(read(throughAvro(envelope(change).value(change))).get(0), change);
  }

  @Example
  void onlyNamesThatAvroRefusesChangeAndNoTwoCollide() throws IOException {
    Change change = insert("1st", "a b", "a_b", "заказ", "товар", "ok");
    Struct value = throughAvro(envelope(change).value(change));

    assertThat(value.schema().name()).isEqualTo("eu_1.public._2024_orders.Envelope");
    assertThat(value.getStruct("after").schema().fields())
        .extracting(field -> field.name().replaceFirst("[0-9a-f]{8}$", "#"))
        .containsExactly("_1st", "a_b_#", "a_b", "______#", "______#", "ok");
    ArbitraryChanges.assertSame(read(value).get(0), change);
    assertThat(throughAvro(envelope(change).key(change)).get("_1st")).isEqualTo(0L);
  }

  @Example
  void theShapesOfAFanoutStayApart() throws IOException {
    Change one = insert("id", "a");
    Change other = insert("id", "b c", "d");
    Envelope twice = envelope(one);
    List<Change> changes = List.of(one, other, one);

    List<Change> read =
        read(throughAvro(new FanoutRecord(List.of(twice, envelope(other), twice)).value(changes)));

    assertThat(read).zipSatisfy(changes, ArbitraryChanges::assertSame);
  }

  @Example
  void columnsKeepTheirNamesWhenATransformDropsAnother() throws IOException {
    Change change = insert("the id", "a b", "drop");
    Struct value = throughAvro(envelope(change).value(change));
    Struct after;
    try (var drop = new ReplaceField.Value<SinkRecord>()) {
      drop.configure(Map.of("exclude", "drop"));
      after =
          (Struct) drop.apply(ConverterRoundTrip.record(null, value.getStruct("after"))).value();
    }
    var schema =
        org.apache.kafka.connect.data.SchemaBuilder.struct()
            .parameters(value.schema().parameters());
    value
        .schema()
        .fields()
        .forEach(
            field ->
                schema.field(
                    field.name(), field.name().equals("after") ? after.schema() : field.schema()));
    Struct altered = new Struct(schema.build());
    value
        .schema()
        .fields()
        .forEach(
            field ->
                altered.put(field.name(), field.name().equals("after") ? after : value.get(field)));

    Change read = read(altered).get(0);

    assertThat(read.shape().columns()).extracting(Column::name).containsExactly("the id", "a b");
    assertThat(read.shape().key()).containsExactly("the id");
    assertThat(read.after()).containsExactly(0L, 1L);
  }

  private static Change insert(String... names) {
    List<Column> columns =
        Stream.of(names).map(name -> Column.of(name, DataType.of(ValueKind.INT64), true)).toList();
    Shape shape =
        new Shape(
            ArbitraryChanges.ORIGIN, columns, List.of(names[0]), RowIdentity.KEY, Route.DEFAULT);
    Object[] row = IntStream.range(0, names.length).asLongStream().boxed().toArray();
    return new Change(shape, Op.INSERT, COMMIT, 3, null, row);
  }

  private static Envelope envelope(Change change) {
    return new Envelope(TOPIC, change.shape(), RecordNaming.AVRO);
  }

  private List<Change> read(Struct value) {
    return reader.read(ConverterRoundTrip.record(null, value));
  }

  private Struct throughAvro(Struct value) throws IOException {
    var datum = (GenericContainer) avro.fromConnectData(value.schema(), value);
    var bytes = new ByteArrayOutputStream();
    Encoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
    new GenericDatumWriter<>(datum.getSchema()).write(datum, encoder);
    Schema registered = new Schema.Parser().parse(datum.getSchema().toString());
    Object read =
        new GenericDatumReader<>(registered)
            .read(null, DecoderFactory.get().binaryDecoder(bytes.toByteArray(), null));
    return (Struct) avro.toConnectData(registered, read).value();
  }
}
