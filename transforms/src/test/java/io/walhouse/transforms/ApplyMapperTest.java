package io.walhouse.transforms;

import static io.walhouse.transforms.MapperFixtures.DELETE;
import static io.walhouse.transforms.MapperFixtures.INSERT;
import static io.walhouse.transforms.MapperFixtures.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.envelope.ChangeReader;
import io.walhouse.contract.envelope.Envelope;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.transforms.script.RoutedRow;
import io.walhouse.transforms.script.RowChange;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

public class ApplyMapperTest {
  private static final String TOPIC = "pg.public.users";

  private final ApplyMapper<SourceRecord> transform = new ApplyMapper<>();

  private void configure(String entries) {
    transform.configure(Map.of("mapper.json", json(entries)));
  }

  private static SourceRecord record(Change change) {
    Envelope envelope = new Envelope(TOPIC, change.shape());
    Struct key = envelope.key(change);
    return new SourceRecord(
        Map.of(),
        Map.of("lsn", 5),
        TOPIC,
        0,
        key.schema(),
        key,
        envelope.valueSchema(),
        envelope.value(change));
  }

  private static SourceRecord tombstone() {
    SourceRecord delete = record(DELETE);
    SourceRecord tombstone =
        delete.newRecord(TOPIC, 0, delete.keySchema(), delete.key(), null, null, null);
    tombstone.headers().addBoolean(Envelope.TOMBSTONE_HEADER, true);
    return tombstone;
  }

  @Test
  void aFanoutSurvivesKafka() {
    configure(
        """
        {'source_table': 'users', 'exclude': 'name'},
        {'source_table': 'users', 'dest_table': 'ids', 'remap': {'user': 'u{id}'}}""");
    SourceRecord mapped = transform.apply(record(INSERT));

    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of(), false);
    byte[] bytes = converter.fromConnectData(TOPIC, mapped.valueSchema(), mapped.value());
    SchemaAndValue read = converter.toConnectData(TOPIC, bytes);
    List<Change> changes =
        new ChangeReader()
            .read(new SinkRecord(TOPIC, 0, null, null, read.schema(), read.value(), 0));

    assertThat(mapped.topic()).isEqualTo(TOPIC);
    assertThat(mapped.sourceOffset()).isEqualTo(Map.of("lsn", 5));
    assertThat(new String(bytes, UTF_8)).doesNotContain("Åsa");
    assertThat(changes)
        .extracting(Change::after)
        .containsExactly(new Object[] {1L, 365}, new Object[] {ByteSlice.of("u1")});
    assertThat(changes.get(1).shape().route().table()).isEqualTo("ids");
  }

  @Test
  void anUnmappedTableLeavesNoTrace() {
    configure("{'source_table': 'orders'}");

    assertThat(transform.apply(record(DELETE))).isNull();
    assertThat(transform.apply(tombstone())).isNull();
  }

  @Test
  void theKeyAndItsTombstoneStayWhileTheKeyIsMapped() {
    configure("{'source_table': 'users', 'remap': {'user': '{id}'}}");
    SourceRecord delete = record(DELETE);
    SourceRecord tombstone = tombstone();

    assertThat(transform.apply(delete).key()).isEqualTo(delete.key());
    assertThat(transform.apply(tombstone)).isSameAs(tombstone);
  }

  @Test
  void anExcludedKeyDoesNotReachKafka() {
    configure("{'source_table': 'users', 'exclude': 'id'}");

    assertThat(transform.apply(record(DELETE)).key()).isNull();
    assertThat(transform.apply(tombstone())).isNull();
  }

  public static List<RoutedRow> nothing(RowChange change) {
    return List.of();
  }

  @Test
  void aLinkedRecordThatBecomesNoRowStillKeepsItsPlace() {
    configure(
        "{'source_table': 'users', 'script': {'module': '%s', 'function': 'nothing'}}"
            .formatted(getClass().getName()));
    RecordLink link =
        new RecordLink(
            "c", new RecordLink.Position(1, 1), new RecordLink.Position(1, 2), false, 0, "source");
    SourceRecord linked = record(INSERT);
    linked.headers().addString(RecordLink.HEADER, link.header());

    SourceRecord mapped = transform.apply(linked);

    assertThat(RecordLink.of(mapped)).isEqualTo(link);
    assertThat(new ChangeReader().read(mapped)).extracting(Change::op).containsExactly(Op.SHAPE);
    assertThat(((Struct) mapped.key()).schema().field("id")).isNull();
    assertThat(transform.apply(record(INSERT))).isNull();
  }

  private static SourceRecord text(String key, String value) {
    return new SourceRecord(Map.of(), Map.of(), TOPIC, null, null, key, null, value);
  }

  private List<Change> mapAndRead(ChangeReader sink, String key, String value) {
    return sink.read(transform.apply(text(key, value)));
  }

  @Test
  void schemalessRecordsMayLackSomeColumnsButNotAll() {
    configure("{'source_table': 'users', 'remap': {'user': '{id}', 'label': '<{name}>'}}");
    ChangeReader sink = new ChangeReader();
    String key = "{\"id\": 1}";

    assertThat(mapAndRead(sink, key, "{\"id\": 1, \"name\": \"a\"}").get(0).after())
        .containsExactly(1, ByteSlice.of("<a>"));
    assertThat(mapAndRead(sink, key, "{\"id\": 1, \"x\": 2}").get(0).after()).containsExactly(1);
    assertThat(mapAndRead(sink, key, null).get(0).shape().key()).containsExactly("user");
    assertThatThrownBy(() -> transform.apply(text(null, "{\"__op\": \"c\", \"ID\": 1}")))
        .hasMessageContaining("no column \"id\". Did you mean \"ID\"?");
  }

  @Test
  void aForeignTombstoneAfterItsDeleteSaysNothingDownstream() {
    configure("{'source_table': 'users', 'dest_table': 'people'}");
    ChangeReader sink = new ChangeReader();
    String key = "{\"id\": 1}";

    assertThat(mapAndRead(sink, key, "{\"id\": 1, \"__op\": \"d\"}")).hasSize(1);
    assertThat(mapAndRead(sink, key, null)).isEmpty();
  }
}
