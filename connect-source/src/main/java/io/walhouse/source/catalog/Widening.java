package io.walhouse.source.catalog;

import io.walhouse.contract.Type;
import java.util.List;
import org.postgresql.core.Oid;

/** Which changes of a column's type leave every old value, and its text, valid. */
public final class Widening {
  private static final List<Integer> INTEGERS = List.of(Oid.INT2, Oid.INT4, Oid.INT8);
  private static final List<Integer> TEXTS = List.of(Oid.VARCHAR, Oid.TEXT);

  private Widening() {}

  public static boolean keepsValues(long fromType, int fromModifier, long toType, int toModifier) {
    int from = (int) fromType;
    int to = (int) toType;
    if (from == to && fromModifier == toModifier) {
      return true;
    }
    if (from == Oid.NUMERIC && to == Oid.NUMERIC && fromModifier >= 0 && toModifier >= 0) {
      Type narrow = Types.decimal(fromModifier);
      Type wide = Types.decimal(toModifier);
      return wide.scale() == narrow.scale() && wide.precision() >= narrow.precision();
    }
    if (TEXTS.contains(from) && TEXTS.contains(to)) {
      return toModifier < 0 || (fromModifier >= 0 && toModifier >= fromModifier);
    }
    return INTEGERS.contains(from) && INTEGERS.indexOf(to) > INTEGERS.indexOf(from);
  }
}
