package io.walhouse.contract.envelope;

import io.walhouse.contract.Change;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.Converter;

/** Records on their way through Kafka. */
final class ConverterRoundTrip {
  static final String TOPIC = "pg.public.t";
  static final Converter SCHEMAS = json(true);
  static final Converter SCHEMALESS = json(false);

  private ConverterRoundTrip() {}

  private static Converter json(boolean schemas) {
    Converter converter = new JsonConverter();
    converter.configure(
        Map.of("schemas.enable", schemas, "replace.null.with.default", false), false);
    return converter;
  }

  static SinkRecord record(Change change) {
    Envelope envelope = new Envelope(TOPIC, change.shape());
    return record(envelope.key(change), envelope.value(change));
  }

  static SinkRecord record(Object key, Object value) {
    return new SinkRecord(
        TOPIC,
        0,
        key instanceof Struct struct ? struct.schema() : null,
        key,
        value instanceof Struct struct ? struct.schema() : null,
        value,
        0);
  }

  static SinkRecord through(Converter converter, ConnectRecord<?> record) {
    String topic = record.topic();
    SchemaAndValue key =
        converter.toConnectData(
            topic, converter.fromConnectData(topic, record.keySchema(), record.key()));
    SchemaAndValue value =
        converter.toConnectData(
            topic, converter.fromConnectData(topic, record.valueSchema(), record.value()));
    return new SinkRecord(topic, 0, key.schema(), key.value(), value.schema(), value.value(), 0);
  }
}
