package io.walhouse.sink.encode;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.types.ColumnType;
import java.util.LinkedHashMap;
import java.util.Map;

/** Enum8 and Enum16, by label. */
final class EnumEncoder implements ScalarEncoder {
  private final DataType source;
  private final int width;
  private final Map<ByteSlice, Integer> codes = new LinkedHashMap<>();

  EnumEncoder(DataType source, ColumnType type) {
    this.source = source;
    width = type.is("Enum16") ? 2 : 1;
    for (String member : type.base().arguments()) {
      int end = member.lastIndexOf('\'') + 1;
      String code = member.substring(end).replace("=", "").strip();
      codes.put(
          ByteSlice.of(ClickHouseSql.unquote(member.substring(0, end))),
          code.isEmpty() ? codes.size() + 1 : Integer.parseInt(code));
    }
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    Integer code = codes.get(StringEncoder.text(source, value));
    if (code == null) {
      throw ValueDoesNotFitException.not("one of the labels");
    }
    out.putInteger(code, width);
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putInteger(codes.values().iterator().next(), width);
  }
}
