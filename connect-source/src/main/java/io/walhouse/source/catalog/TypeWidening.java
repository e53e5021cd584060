package io.walhouse.source.catalog;

import io.walhouse.contract.DataType;
import java.util.List;
import org.postgresql.core.Oid;

/** Which changes of a column's type leave every old value, and its text, valid. */
public final class TypeWidening {
  private static final List<Integer> INTEGERS = List.of(Oid.INT2, Oid.INT4, Oid.INT8);
  private static final List<Integer> TEXTS = List.of(Oid.VARCHAR, Oid.TEXT);

  /** Types whose modifier only limits their values. */
  private static final List<Integer> LIMITED =
      List.of(Oid.TIME, Oid.TIMETZ, Oid.TIMESTAMP, Oid.TIMESTAMPTZ, Oid.VARBIT);

  /**
   * ClickHouse's largest Decimal, beyond which a column cannot be widened in place. A numeric
   * without a precision gets half of these digits on each side of the point.
   */
  private static final int DIGITS = 76;

  private TypeWidening() {}

  public static boolean keepsValues(long fromType, int fromModifier, long toType, int toModifier) {
    int from = (int) fromType;
    int to = (int) toType;
    if (from == to && fromModifier == toModifier) {
      return true;
    }
    if (from == Oid.NUMERIC && to == Oid.NUMERIC && fromModifier >= 0) {
      DataType narrow = TypeCatalog.decimal(fromModifier);
      if (toModifier < 0) {
        return Math.max(narrow.scale(), narrow.precision() - narrow.scale()) <= DIGITS / 2;
      }
      DataType wide = TypeCatalog.decimal(toModifier);
      return wide.scale() == narrow.scale()
          && wide.precision() >= narrow.precision()
          && wide.precision() <= DIGITS;
    }
    if ((TEXTS.contains(from) && TEXTS.contains(to)) || (from == to && LIMITED.contains(from))) {
      return toModifier < 0 || (fromModifier >= 0 && toModifier >= fromModifier);
    }
    return INTEGERS.contains(from) && INTEGERS.indexOf(to) > INTEGERS.indexOf(from);
  }
}
