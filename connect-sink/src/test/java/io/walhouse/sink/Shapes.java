package io.walhouse.sink;

import io.walhouse.contract.Column;
import io.walhouse.contract.Identity;
import io.walhouse.contract.Kind;
import io.walhouse.contract.Origin;
import io.walhouse.contract.Revision;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.Slice;
import io.walhouse.contract.TableName;
import io.walhouse.contract.Type;
import java.util.List;
import java.util.stream.Stream;

/** Short ways to write shapes and rows. */
public final class Shapes {
  private Shapes() {}

  public static Column column(int id, String name, Kind kind) {
    return column(id, name, Type.of(kind));
  }

  public static Column column(int id, String name, Type type) {
    return new Column(name, type, false, id, null);
  }

  public static Column nullable(int id, String name, Kind kind) {
    return new Column(name, Type.of(kind), true, id, null);
  }

  /** A table whose key is its first column. */
  public static Shape shape(String table, Column... columns) {
    Origin origin =
        new Origin(
            "pg",
            "shop",
            new TableName("public", table),
            1000 + Math.floorMod(table.hashCode(), 1_000_000),
            null,
            null);
    return new Shape(
        origin, List.of(columns), List.of(columns[0].name()), Identity.KEY, Route.DEFAULT);
  }

  static Shape keyed(Shape shape, Identity identity, String... key) {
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
        .map(value -> value instanceof String text ? Slice.of(text) : value)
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
        new Revision("1", 1, lsn, copied));
  }

  /** The same table in the database of another pipeline. */
  public static Shape inPipeline(Shape shape, String server) {
    Origin origin = shape.origin();
    return new Shape(
        new Origin(server, origin.database(), origin.table(), origin.id(), null, null),
        shape.columns(),
        shape.key(),
        shape.identity(),
        shape.route(),
        shape.revision());
  }
}
