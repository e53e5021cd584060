package io.walhouse.contract.envelope;

import io.walhouse.contract.Change;
import io.walhouse.contract.Json;
import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;

/**
 * Turns any Connect record into changes. The mapper and the sink both read through this class, so
 * neither knows a wire format. Equal shapes come back as one instance. Not thread-safe.
 */
public final class ChangeReader {
  private static final String HEARTBEAT = "io.debezium.connector.common.Heartbeat";

  private final Map<String, Envelope> envelopes = new HashMap<>();

  /** Empty for a record that says nothing about a table, such as a heartbeat. */
  public List<Change> read(ConnectRecord<?> record) {
    Object value = record.value();
    Change change = Envelope.unwrap(value);
    if (change != null) {
      return List.of(change);
    }
    List<Change> changes = Fanout.unwrap(value);
    if (changes != null) {
      return changes;
    }
    if (value == null && record.headers().lastWithName(Envelope.TOMBSTONE_HEADER) != null) {
      return List.of();
    }
    if (value instanceof Struct struct) {
      String name = struct.schema().name();
      if (HEARTBEAT.equals(name)) {
        return List.of();
      }
      if (Fanout.NAME.equals(name)) {
        return struct.schema().fields().stream().map(f -> own((Struct) struct.get(f))).toList();
      }
      return List.of(own(struct));
    }
    throw foreign();
  }

  private Change own(Struct value) {
    Map<String, String> parameters = value.schema().parameters();
    String shape = parameters == null ? null : parameters.get(Envelope.SHAPE);
    if (shape == null) {
      throw foreign();
    }
    Envelope envelope = envelopes.get(shape);
    if (envelope == null) {
      envelope = new Envelope("", Json.read(shape, Shape.class));
      if (!envelope.describes(value.schema())) {
        throw foreign();
      }
      envelopes.put(shape, envelope);
    }
    return envelope.read(value);
  }

  private static Problem foreign() {
    return new Problem(
        "A record is not an envelope of Walhouse's source.",
        "Use a converter that keeps schemas, and no transform that reshapes the envelope.");
  }
}
