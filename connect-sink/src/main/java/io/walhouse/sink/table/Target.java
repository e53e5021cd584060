package io.walhouse.sink.table;

import static io.walhouse.sink.client.Sql.quote;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Shape;

/** The name of a ClickHouse table. */
public record Target(String database, String table) {

  public static Target of(Shape shape, String defaultDatabase) {
    return new Target(
        requireNonNullElse(shape.route().database(), defaultDatabase),
        requireNonNullElse(shape.route().table(), shape.origin().table().defaultDestination()));
  }

  public Target view() {
    return suffixed("_current");
  }

  Target suffixed(String suffix) {
    return new Target(database, table + suffix);
  }

  public String quoted() {
    return quote(database, table);
  }

  @Override
  public String toString() {
    return database + "." + table;
  }
}
