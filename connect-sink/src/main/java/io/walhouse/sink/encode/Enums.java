package io.walhouse.sink.encode;

import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import io.walhouse.sink.client.Sql;
import io.walhouse.sink.types.ColumnType;
import java.util.LinkedHashMap;
import java.util.Map;

/** Enum8 and Enum16, by label. */
final class Enums implements Scalar {
  private final Type source;
  private final int width;
  private final Map<Slice, Integer> codes = new LinkedHashMap<>();

  Enums(Type source, ColumnType type) {
    this.source = source;
    width = type.is("Enum16") ? 2 : 1;
    for (String member : type.base().arguments()) {
      int end = member.lastIndexOf('\'') + 1;
      String code = member.substring(end).replace("=", "").strip();
      codes.put(
          Slice.of(Sql.unquote(member.substring(0, end))),
          code.isEmpty() ? codes.size() + 1 : Integer.parseInt(code));
    }
  }

  @Override
  public void write(Object value, Bytes out) {
    Integer code = codes.get(Strings.text(source, value));
    if (code == null) {
      throw Misfit.not("one of the labels");
    }
    out.putInteger(code, width);
  }

  @Override
  public void blank(Bytes out) {
    out.putInteger(codes.values().iterator().next(), width);
  }
}
