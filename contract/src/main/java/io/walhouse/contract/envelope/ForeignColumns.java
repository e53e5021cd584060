package io.walhouse.contract.envelope;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.logical.ConnectValueReader;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The columns of foreign rows that have the same names and types, and how their values are read.
 */
final class ForeignColumns {
  private final List<Part> parts = new ArrayList<>();
  private final Map<RowIdentity, Shape> shapes = new EnumMap<>(RowIdentity.class);
  private final Shape shape;
  private final UnaryOperator<Shape> intern;

  /** {@code keyOnly} marks a column that the record's key has and its value lacks. */
  private record Part(String name, ConnectValueReader reader, boolean inKey, boolean keyOnly) {}

  /**
   * @param table gives origin, route and key
   * @param captured whether the rows are a database table's, whose markers are not columns
   */
  ForeignColumns(
      Shape table,
      boolean captured,
      NamedValues row,
      NamedValues key,
      UnaryOperator<Shape> intern) {
    this.intern = intern;
    Set<String> names = new LinkedHashSet<>(row.names());
    names.addAll(table.key());
    names.removeAll(List.of(ForeignFormats.OP, ForeignFormats.DELETED));
    List<Column> columns = new ArrayList<>();
    for (String name : names) {
      Schema schema = (row.has(name) ? row : key).schemaOf(name);
      ConnectValueReader reader =
          schema == null ? ConnectValueReader.UNTYPED : ConnectValueReader.of(schema, captured);
      Part part = new Part(name, reader, table.key().contains(name), !row.has(name));
      parts.add(part);
      columns.add(
          Column.of(name, reader.type(), !part.inKey() && (schema == null || schema.isOptional())));
    }
    shape = new Shape(table.origin(), columns, table.key(), RowIdentity.NONE, table.route());
  }

  boolean hasKey() {
    return !shape.key().isEmpty();
  }

  Shape shape(boolean withOldRows) {
    RowIdentity keyed = withOldRows ? RowIdentity.KEY_AND_OLD_ROW : RowIdentity.KEY;
    return shapes.computeIfAbsent(
        hasKey() ? keyed : RowIdentity.NONE,
        identity ->
            intern.apply(
                new Shape(shape.origin(), shape.columns(), shape.key(), identity, shape.route())));
  }

  /** Whether an old row evidently holds more than its key. */
  boolean isWhole(NamedValues old) {
    boolean onlyKey = true;
    for (Part part : parts) {
      if (!part.inKey()) {
        onlyKey = false;
        if (UnavailableValues.isGenuine(old.get(part.name()), old.schemaOf(part.name()))) {
          return true;
        }
      }
    }
    return onlyKey;
  }

  /** Unless {@code whole}, the columns outside the key stay null. */
  @Nullable Object[] read(NamedValues row, NamedValues key, boolean whole) {
    @Nullable Object[] values = new Object[parts.size()];
    for (int i = 0; i < values.length; i++) {
      Part part = parts.get(i);
      if (whole || part.inKey()) {
        values[i] = decode(part, (part.keyOnly() ? key : row).get(part.name()));
      }
    }
    return values;
  }

  void refusePlaceholders(NamedValues row) {
    for (Part part : parts) {
      if (UnavailableValues.isUnchangedToast(row.get(part.name()))) {
        throw new ActionableException(
            describe(part) + " holds Debezium's placeholder for a large value that did not change.",
            "Run ALTER TABLE %s REPLICA IDENTITY FULL, or use Debezium's reselect post-processor or Walhouse's source. Then skip this record and send the row again."
                .formatted(shape.origin().table()));
      }
    }
  }

  private @Nullable Object decode(Part part, @Nullable Object value) {
    try {
      return part.reader().decode(value);
    } catch (RuntimeException e) {
      throw new ActionableException(
          describe(part) + " holds a value that is not what its schema says.",
          "Fix the producer, or set errors.tolerance=all to send such records to the dead-letter queue.",
          e.toString(),
          e);
    }
  }

  private String describe(Part part) {
    return "Column " + part.name() + " of " + shape.origin().table();
  }
}
