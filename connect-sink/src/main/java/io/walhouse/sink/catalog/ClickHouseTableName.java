package io.walhouse.sink.catalog;

import static io.walhouse.sink.client.ClickHouseSql.quote;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.Shape;

/** The name of a ClickHouse table. */
public record ClickHouseTableName(String database, String table) {

  public static ClickHouseTableName of(Shape shape, String defaultDatabase) {
    return new ClickHouseTableName(
        requireNonNullElse(shape.route().database(), defaultDatabase),
        requireNonNullElse(shape.route().table(), shape.origin().table().defaultDestination()));
  }

  public ClickHouseTableName view() {
    return suffixed("_current");
  }

  public ClickHouseTableName suffixed(String suffix) {
    return new ClickHouseTableName(database, table + suffix);
  }

  public String quoted() {
    return quote(database, table);
  }

  @Override
  public String toString() {
    return database + "." + table;
  }
}
