package io.walhouse.sink.migrate;

import static io.walhouse.sink.client.ClickHouseSql.literal;
import static io.walhouse.sink.client.ClickHouseSql.quote;

import io.walhouse.sink.catalog.ClickHouseTable;
import io.walhouse.sink.catalog.TableDesign;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.types.ColumnType;
import java.util.Optional;

/** Asks ClickHouse whether the values of a column of our table fit another type. */
record StoredValues(ClickHouseClient server, ClickHouseTable table, ClickHouseTable.Column column) {
  /** Whether ClickHouse can convert the column in place: old versions and tombstones too. */
  boolean convertTo(ColumnType wanted) {
    return wanted.is("String")
        || misfit(wanted, quote(column.name()), column.type())
            .filter(condition -> !exists("", condition)).isPresent();
  }

  /** Whether a row that the source still has is known not to fit. */
  boolean haveLiveMisfit(ColumnType wanted) {
    boolean marksDeletes = table.has(TableDesign.DELETED);
    return misfit(wanted, quote(column.name()), column.type())
        .filter(
            condition ->
                marksDeletes
                    ? exists(" FINAL", TableDesign.DELETED + " = 0 AND " + condition)
                    : exists("", condition))
        .isPresent();
  }

  private boolean exists(String modifier, String condition) {
    return server.exists(
        "SELECT 1 FROM " + table.name().quoted() + modifier + " WHERE " + condition);
  }

  /** The condition for a value that a cast would change. Empty where there is no faithful cast. */
  private static Optional<String> misfit(ColumnType wanted, String value, ColumnType stored) {
    if (stored.is("Array") && wanted.is("Array")) {
      String item = "item" + stored.arrayDepth();
      return misfit(wanted.nested(0), item, stored.nested(0))
          .map(condition -> "arrayExists(%s -> %s, %s)".formatted(item, condition, value));
    }
    String fits;
    if (wanted.is("JSON") && stored.is("String")) {
      fits = "isValidJSON(%1$s) AND JSONType(%1$s) = 'Object'".formatted(value);
    } else if (isStructure(stored) || isStructure(wanted)) {
      return Optional.empty();
    } else if (isExactNumber(stored) && isExactNumber(wanted)) {
      // Between these, accurateCastOrNull throws on some values, and refuses others that fit.
      fits = "toString(accurateCastOrNull(toString(%1$s), %2$s)) = toString(%1$s)".formatted(value, literal(wanted.bare().toString()));
    } else {
      fits =
          "accurateCastOrNull(accurateCastOrNull(%1$s, %2$s), %3$s) = %1$s"
              .formatted(
                  value, literal(wanted.bare().toString()), literal(stored.bare().toString()));
    }
    return Optional.of(
        "if(isNull(%s), %d, NOT ifNull(%s, 0))".formatted(value, wanted.nullable() ? 0 : 1, fits));
  }

  private static boolean isExactNumber(ColumnType type) {
    return type.is("Decimal") || type.integerBits() > 0;
  }

  private static boolean isStructure(ColumnType type) {
    return type.isCollection() || type.is("JSON");
  }
}
