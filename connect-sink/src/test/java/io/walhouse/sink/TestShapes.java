package io.walhouse.sink;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Column;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Route;
import io.walhouse.contract.RowIdentity;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ShapeRevision;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.contract.ValueKind;
import java.util.List;
import java.util.stream.Stream;

/** Short ways to write shapes and rows. */
public final class TestShapes {
  private TestShapes() {}

  public static Column column(int id, String name, ValueKind kind) {
    return column(id, name, DataType.of(kind));
  }

  public static Column column(int id, String name, DataType type) {
    return new Column(name, type, false, id, null);
  }

  public static Column nullable(int id, String name, ValueKind kind) {
    return new Column(name, DataType.of(kind), true, id, null);
  }

  /** A table whose key is its first column. */
  public static Shape shape(String table, Column... columns) {
    TableOrigin origin =
        new TableOrigin(
            "pg",
            "shop",
            new TableName("public", table),
            1000 + Math.floorMod(table.hashCode(), 1_000_000),
            null,
            null);
    return new Shape(
        origin, List.of(columns), List.of(columns[0].name()), RowIdentity.KEY, Route.DEFAULT);
  }

  static Shape keyed(Shape shape, RowIdentity identity, String... key) {
    return new Shape(shape.origin(), shape.columns(), List.of(key), identity, shape.route());
  }

  static Shape routed(Shape shape, Route route) {
    return new Shape(shape.origin(), shape.columns(), shape.key(), shape.identity(), route);
  }

  static Route into(String table, String source) {
    return new Route(null, table, source, false, false, false, List.of(), null);
  }

  /** Strings become slices. */
  static Object[] row(Object... values) {
    return Stream.of(values)
        .map(value -> value instanceof String text ? ByteSlice.of(text) : value)
        .toArray();
  }

  /** The shape as the source would adopt it at a position. */
  public static Shape adopted(Shape shape, long lsn, boolean copied) {
    return new Shape(
        shape.origin(),
        shape.columns(),
        shape.key(),
        shape.identity(),
        shape.route(),
        new ShapeRevision("1", 1, lsn, copied));
  }

  /** The same table in the database of another pipeline. */
  public static Shape inPipeline(Shape shape, String server) {
    TableOrigin origin = shape.origin();
    return new Shape(
        new TableOrigin(server, origin.database(), origin.table(), origin.id(), null, null),
        shape.columns(),
        shape.key(),
        shape.identity(),
        shape.route(),
        shape.revision());
  }
}
