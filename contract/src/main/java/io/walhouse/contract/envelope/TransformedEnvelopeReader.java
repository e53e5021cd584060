package io.walhouse.contract.envelope;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.logical.ConnectValueReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Reads Walhouse envelopes whose rows another transform has changed. The columns come from the
 * present schema. What the transform has left alone stays as the source declared it.
 */
final class TransformedEnvelopeReader {
  private final Shape shape;

  /** The source's fields, in the order of its columns. */
  private final List<String> declaredFields;

  /** The present fields, in the order of the shape's columns. */
  private final List<String> fields = new ArrayList<>();

  private final List<ConnectValueReader> readers = new ArrayList<>();

  /** {@code record} is the first with this schema. */
  TransformedEnvelopeReader(
      ConnectRecord<?> record, Schema schema, Shape declared, UnaryOperator<Shape> intern) {
    requireFields(record, schema, declared);
    declaredFields = RecordNaming.of(schema).ofColumns(declared);
    List<Column> columns = new ArrayList<>();
    // The last event of a table has no columns, and gains none.
    if (!declared.columns().isEmpty()) {
      for (Field field : schema.field("after").schema().fields()) {
        ConnectValueReader reader = ConnectValueReader.of(field.schema(), true);
        readers.add(reader);
        fields.add(field.name());
        columns.add(column(field, reader, declared));
      }
    }
    boolean lostOldRows =
        declared.identity() == RowIdentity.KEY_AND_OLD_ROW && schema.field("before") == null;
    shape =
        intern.apply(
            new Shape(
                declared.origin(),
                columns,
                key(record, columns, declared),
                lostOldRows ? RowIdentity.KEY : declared.identity(),
                declared.route(),
                declared.revision(),
                declared.formerNames(),
                declared.hasPartitions()));
  }

  private static void requireFields(ConnectRecord<?> record, Schema schema, Shape declared) {
    List<String> lost = new ArrayList<>(List.of("after", "source", "op", "control", "verbatim"));
    if (declared.key().isEmpty() && !declared.columns().isEmpty()) {
      lost.add("before");
    }
    lost.removeIf(name -> schema.field(name) != null);
    if (lost.isEmpty()) {
      Stream.of("epoch", "lsn", "ordinal", "txId", "ts_us")
          .filter(name -> schema.field("source").schema().field(name) == null)
          .forEach(name -> lost.add("source." + name));
    }
    if (!lost.isEmpty()) {
      throw removed(record, "the fields " + String.join(", ", lost));
    }
  }

  private static ActionableException removed(ConnectRecord<?> record, String what) {
    return ForeignFormats.problem(
        record,
        "has lost " + what + " in a transform",
        "Remove that transform, and choose columns with the mapper. If it was the source's, also delete the topic and run `walhouse backfill` for its tables.");
  }

  private Column column(Field field, ConnectValueReader reader, Shape declared) {
    int index = declaredFields.indexOf(field.name());
    if (index < 0) {
      return Column.of(field.name(), reader.type(), field.schema().isOptional());
    }
    Column known = declared.columns().get(index);
    return known.type().hasSameValues(reader.type())
        ? known
        : new Column(known.name(), reader.type(), known.nullable(), known.id(), known.override());
  }

  /** A transform that renames a key column does so in the record's key too. */
  private List<String> key(ConnectRecord<?> record, List<Column> columns, Shape declared) {
    List<String> names = columns.stream().map(Column::name).toList();
    if (names.containsAll(declared.key())) {
      return declared.key();
    }
    NamedValues key = ForeignFormats.key(record);
    List<String> renamed =
        key == null
            ? List.of()
            : key.names().stream()
                .filter(fields::contains)
                .map(field -> names.get(fields.indexOf(field)))
                .toList();
    if (renamed.size() != declared.key().size()) {
      throw removed(record, "a column of the key " + declared.key());
    }
    return renamed;
  }

  Change read(ConnectRecord<?> record, Struct envelope) {
    NamedValues parts = new NamedValues.Typed(envelope);
    Op op = Op.of(parts.text("op"), parts.text("control"));
    NamedValues before = NamedValues.of(parts.get("before"));
    Struct source = envelope.getStruct("source");
    Change change =
        new Change(
            shape,
            op,
            Envelope.commit(source),
            source.getInt64("ordinal"),
            row(before == null && op == Op.DELETE ? key(record) : before),
            row(NamedValues.of(parts.get("after"))),
            row(NamedValues.of(parts.get("logged"))));
    VerbatimField.restore(change, envelope.getMap("verbatim"));
    return change;
  }

  private NamedValues key(ConnectRecord<?> record) {
    NamedValues key = ForeignFormats.key(record);
    if (key == null
        || !shape.key().stream().allMatch(name -> key.has(fields.get(shape.indexOf(name))))) {
      throw removed(record, "the field before");
    }
    return key;
  }

  private @Nullable Object @Nullable [] row(@Nullable NamedValues image) {
    if (image == null) {
      return null;
    }
    @Nullable Object[] row = new Object[readers.size()];
    for (int i = 0; i < row.length; i++) {
      row[i] = readers.get(i).decode(image.get(fields.get(i)));
    }
    return row;
  }
}
