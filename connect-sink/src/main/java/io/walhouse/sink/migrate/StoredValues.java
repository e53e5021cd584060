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
    boolean hasCast =
        column.type().innermost().integerBits() < 128 || !wanted.innermost().is("Decimal");
    return wanted.is("String")
        || (hasCast
            && misfit(wanted, false).filter(condition -> !exists("", condition)).isPresent());
  }

  /** Whether a row that the source still has is known not to fit, even if it is sent again. */
  boolean haveLiveMisfit(ColumnType wanted) {
    return misfit(wanted, true)
        .filter(
            condition ->
                table.has(TableDesign.DELETED)
                    ? exists(" FINAL", TableDesign.DELETED + " = 0 AND " + condition)
                    : exists("", condition))
        .isPresent();
  }

  private boolean exists(String modifier, String condition) {
    return server.exists(
        "SELECT 1 FROM " + table.name().quoted() + modifier + " WHERE " + condition);
  }

  private Optional<String> misfit(ColumnType wanted, boolean resent) {
    return misfit(quote(column.name()), column.type(), wanted, resent);
  }

  /** The condition for a value that would change. Empty where ClickHouse cannot tell. */
  private static Optional<String> misfit(
      String value, ColumnType stored, ColumnType wanted, boolean resent) {
    if (stored.is("Array") && wanted.is("Array")) {
      String item = "item" + stored.arrayDepth();
      return misfit(item, stored.nested(0), wanted.nested(0), resent)
          .map(condition -> "arrayExists(%s -> %s, %s)".formatted(item, condition, value));
    }
    return fits(stored, wanted, resent)
        .map(
            fits ->
                fits.formatted(
                    value, literal(wanted.bare().toString()), literal(stored.bare().toString())))
        .map(
            fits ->
                "if(isNull(%s), %d, NOT ifNull(%s, 0))"
                    .formatted(value, wanted.nullable() ? 0 : 1, fits));
  }

  /** A template of the value, the wanted type and the stored type. */
  private static Optional<String> fits(ColumnType stored, ColumnType wanted, boolean resent) {
    if (wanted.is("JSON") && stored.is("String")) {
      return Optional.of("isValidJSON(%1$s) AND JSONType(%1$s) = 'Object'");
    }
    if (isStructure(stored) || isStructure(wanted)) {
      return Optional.empty();
    }
    // Between exact numbers, accurateCastOrNull throws on some values and refuses others that fit.
    // Between a decimal and a float it loses digits, which the sink's own conversion does not.
    boolean byText =
        (isExact(stored) && isExact(wanted)) || (resent && isNumber(stored) && isNumber(wanted));
    return Optional.of(
        byText
            ? "accurateCastOrNull(toString(accurateCastOrNull(toString(%1$s), %2$s)), %3$s) = %1$s"
            : "accurateCastOrNull(accurateCastOrNull(%1$s, %2$s), %3$s) = %1$s");
  }

  private static boolean isExact(ColumnType type) {
    return type.is("Decimal") || type.integerBits() > 0;
  }

  private static boolean isNumber(ColumnType type) {
    return isExact(type) || type.family().startsWith("Float");
  }

  private static boolean isStructure(ColumnType type) {
    return type.isCollection() || type.is("JSON");
  }
}
