package io.walhouse.contract.envelope;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.envelope.ForeignEvent.Format;
import io.walhouse.contract.runtime.BoundedCache;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/** Reads the records that carry no shape, and works one out from their values and keys. */
final class ForeignRecordReader {
  private static final NamedValues NOTHING = new NamedValues.Untyped(Map.of());

  /** Added to keys by Debezium's topic routing. An envelope names its table anyway. */
  private static final String ROUTED_TABLE = "__dbz__physicalTableIdentifier";

  private final UnaryOperator<Shape> intern;
  private final BoundedCache<Form, ForeignColumns> layouts = BoundedCache.byEquality();
  private final BoundedCache<TableOrigin, Table> tables = BoundedCache.byEquality();
  private final BoundedCache<Partition, Previous> partitions = BoundedCache.byEquality();

  private record Form(Format format, TableOrigin table, Object row, Object key) {}

  private record Partition(String topic, @Nullable Integer number) {}

  /** What the earlier records of a table have shown. */
  private static final class Table {
    /** Inserts cannot tell, so it holds until an update or a delete comes without its old row. */
    boolean sendsOldRows = true;

    @Nullable Shape shape;
  }

  /** The record before this one, in a partition. */
  private static final class Previous {
    @Nullable TableOrigin origin;
    @Nullable Object deletedKey;
  }

  ForeignRecordReader(UnaryOperator<Shape> intern) {
    this.intern = intern;
  }

  /** Null for a record that says nothing new about a table. */
  @Nullable Change read(ConnectRecord<?> record, @Nullable Object value) {
    Previous previous =
        partitions.get(new Partition(record.topic(), record.kafkaPartition()), p -> new Previous());
    NamedValues given = ForeignFormats.key(record);
    // A key that the source made up says nothing, but may still name the key's columns.
    NamedValues key = given != null && given.has(RecordKeys.FIELD) ? null : given;
    ForeignEvent event =
        value == null ? tombstone(record, key, previous) : event(record, value, key);
    previous.deletedKey =
        value != null && event != null && event.op() == Op.DELETE ? record.key() : null;
    if (event == null) {
      return null;
    }
    previous.origin = event.origin();
    if (!event.op().isRow() && event.logged() == null) {
      return control(event, requireNonNullElse(given, NOTHING));
    }
    if (event.format() == Format.PLAIN) {
      return change(record, event, NOTHING);
    }
    if (given == null && record.key() != null) {
      throw ForeignFormats.problem(
          record,
          "has a key without column names",
          "Keep Debezium's key as it is, and use JsonConverter or Avro as key.converter.");
    }
    return change(record, event, requireNonNullElse(given, NOTHING));
  }

  private static @Nullable ForeignEvent event(
      ConnectRecord<?> record, Object value, @Nullable NamedValues key) {
    NamedValues fields = NamedValues.of(value);
    if (fields == null) {
      throw ForeignFormats.problem(
          record,
          "is neither a Struct nor a JSON object",
          "Use the converter that fits the topic, or name a bare value with the HoistField transform.");
    }
    return ForeignFormats.event(record, fields, key);
  }

  private static @Nullable ForeignEvent tombstone(
      ConnectRecord<?> record, @Nullable NamedValues key, Previous previous) {
    if (key == null || Objects.deepEquals(record.key(), previous.deletedKey)) {
      return null;
    }
    TableOrigin origin =
        previous.origin != null ? previous.origin : ForeignFormats.tableOf(record.topic());
    return ForeignEvent.of(Format.FLAT, origin, Op.DELETE, ForeignFormats.micros(record), key);
  }

  /**
   * It has neither row nor key, so it borrows the shape of the table's last row. Before the first,
   * the names in a key of ours must do.
   */
  private Change control(ForeignEvent event, NamedValues key) {
    Shape shape = table(event).shape;
    if (shape == null) {
      List<String> names =
          key.has(RecordKeys.FIELD)
              ? key.names().stream().filter(name -> !name.equals(RecordKeys.FIELD)).toList()
              : List.of();
      shape =
          new ForeignColumns(outline(event, names), true, NOTHING, NOTHING, intern).shape(false);
    }
    return Change.control(shape, event.op(), event.commit(), event.ordinal());
  }

  private Change change(ConnectRecord<?> record, ForeignEvent event, NamedValues key) {
    boolean delete = event.op() == Op.DELETE;
    NamedValues old = event.before();
    NamedValues logged = event.logged();
    NamedValues after = event.after();
    NamedValues row = delete ? requireNonNullElse(old, key) : after != null ? after : logged;
    if (row == null || row.equals(NOTHING)) {
      throw ForeignFormats.problem(
          record, "has no columns", "Fix the producer, or the transform that removed them.");
    }
    ForeignColumns layout = layout(event, row, key);
    Table table = table(event);
    if (delete || event.op() == Op.UPDATE || event.format() != Format.ENVELOPE) {
      table.sendsOldRows = hasWholeOldRow(event, layout, row);
    }
    boolean whole = table.sendsOldRows || !layout.hasKey();
    if (!delete && event.format() != Format.PLAIN && !event.commit().isOrdered()) {
      layout.refusePlaceholders(row);
    }
    Shape shape = layout.shape(table.sendsOldRows);
    if (!delete) {
      table.shape = shape;
    }
    NamedValues before = delete ? row : old;
    Change change =
        new Change(
            shape,
            event.op(),
            event.commit(),
            event.ordinal(),
            before != null && (delete || table.sendsOldRows || logged != null)
                ? layout.read(before, key, whole)
                : null,
            delete || after == null ? null : layout.read(after, key, true),
            logged == null ? null : layout.read(logged, key, true));
    if (event.verbatims() instanceof NamedValues.Untyped texts) {
      VerbatimField.restore(change, texts.map());
    }
    return change;
  }

  /** Without a schema, a default that fills a delete's column looks like any other value. */
  private static boolean hasWholeOldRow(
      ForeignEvent event, ForeignColumns layout, NamedValues row) {
    NamedValues old = event.before();
    return event.format() == Format.ENVELOPE
        && old != null
        && (old instanceof NamedValues.Typed
            || event.op() == Op.UPDATE
            || event.commit().isOrdered())
        && old.form().equals(row.form())
        && layout.isWhole(old);
  }

  private Table table(ForeignEvent event) {
    return tables.get(event.origin(), origin -> new Table());
  }

  private ForeignColumns layout(ForeignEvent event, NamedValues row, NamedValues key) {
    return layouts.get(
        new Form(event.format(), event.origin(), row.form(), key.form()),
        form -> {
          List<String> keyNames =
              key.names().stream()
                  .filter(name -> event.format() != Format.ENVELOPE || !name.equals(ROUTED_TABLE))
                  .filter(name -> !name.equals(RecordKeys.FIELD))
                  .toList();
          return new ForeignColumns(
              outline(event, keyNames), event.format() != Format.PLAIN, row, key, intern);
        });
  }

  private static Shape outline(ForeignEvent event, List<String> key) {
    return new Shape(event.origin(), List.of(), key, RowIdentity.NONE, Route.DEFAULT);
  }
}
