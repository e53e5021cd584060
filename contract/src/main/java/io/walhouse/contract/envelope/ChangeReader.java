package io.walhouse.contract.envelope;

import io.walhouse.contract.Change;
import io.walhouse.contract.Json;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.runtime.BoundedCache;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Turns any Connect record into changes. The mapper and the sink both read through this class, so
 * neither knows a wire format. Equal shapes come back as one instance. Not thread-safe.
 */
public final class ChangeReader {
  private final BoundedCache<Shape, Shape> shapes = BoundedCache.byEquality();
  private final BoundedCache<Schema, Declaration> declarations = BoundedCache.byEquality();
  private final BoundedCache<Schema, Declaration> declarationsByIdentity =
      BoundedCache.byIdentity();
  private final BoundedCache<Declaration, TransformedEnvelopeReader> altered =
      BoundedCache.byIdentity();
  private final ForeignRecordReader foreign = new ForeignRecordReader(this::intern);
  private @Nullable RecordLink lastDelete;

  /**
   * What a schema says about itself.
   *
   * @param shape null unless the schema was written by Walhouse
   * @param envelope null also when a transform has altered the schema since
   */
  private record Declaration(@Nullable Shape shape, @Nullable Envelope envelope) {}

  /**
   * Empty for a record that says nothing about a table, such as a heartbeat. Records must come in
   * the order of their partition.
   */
  public List<Change> read(ConnectRecord<?> record) {
    if (record.value() == null
        && record.headers().lastWithName(Envelope.TOMBSTONE_HEADER) != null) {
      return outlivedDelete(record);
    }
    List<Change> changes =
        readAll(
            record,
            record.value() instanceof Struct ? record.value() : SchemaHeader.restore(record));
    if (!changes.isEmpty() && changes.get(0).op() == Op.DELETE) {
      lastDelete = RecordLink.of(record);
    }
    return changes;
  }

  /** The delete that a tombstone repeats, unless that delete was just read. */
  private List<Change> outlivedDelete(ConnectRecord<?> tombstone) {
    RecordLink link = RecordLink.of(tombstone);
    if (link == null
        || (lastDelete != null
            && lastDelete.position().equals(link.position())
            && lastDelete.chain().equals(link.chain()))) {
      return List.of();
    }
    Object delete = Tombstones.delete(tombstone);
    return delete == null ? List.of() : readAll(tombstone, delete);
  }

  private List<Change> readAll(ConnectRecord<?> record, @Nullable Object value) {
    Change change = Envelope.unwrap(value);
    if (change != null) {
      return List.of(change);
    }
    List<Change> changes = FanoutRecord.unwrap(value);
    if (changes != null) {
      return changes;
    }
    if (value instanceof Struct struct && FanoutRecord.NAME.equals(struct.schema().name())) {
      changes = new ArrayList<>();
      for (Field part : struct.schema().fields()) {
        if (part.name().startsWith(FanoutRecord.PART)) {
          changes.addAll(read(record, struct.get(part)));
        }
      }
      return changes;
    }
    return read(record, value);
  }

  private List<Change> read(ConnectRecord<?> record, @Nullable Object value) {
    if (value instanceof Struct struct) {
      Declaration declaration =
          declarationsByIdentity.get(
              struct.schema(), schema -> declarations.get(schema, this::declaration));
      if (declaration.envelope() != null) {
        return List.of(declaration.envelope().read(struct));
      }
      Shape declared = declaration.shape();
      if (declared != null) {
        return List.of(
            altered
                .get(
                    declaration,
                    any ->
                        new TransformedEnvelopeReader(
                            record, struct.schema(), declared, this::intern))
                .read(record, struct));
      }
    }
    Change change = foreign.read(record, value);
    return change == null ? List.of() : List.of(change);
  }

  private Declaration declaration(Schema schema) {
    Map<String, String> parameters = schema.parameters();
    String json = parameters == null ? null : parameters.get(Envelope.SHAPE);
    if (json == null) {
      return new Declaration(null, null);
    }
    Envelope envelope =
        new Envelope("", intern(Json.read(json, Shape.class)), RecordNaming.of(schema));
    return new Declaration(envelope.shape(), envelope.describes(schema) ? envelope : null);
  }

  private Shape intern(Shape shape) {
    return shapes.get(shape, first -> first);
  }
}
