package io.walhouse.sink.encode;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.PostgresText;

/** String, which takes any value as Postgres' text, and bytes as they are. */
record StringEncoder(DataType type) implements ScalarEncoder {

  static ByteSlice text(DataType type, Object value) {
    return value instanceof ByteSlice slice ? slice : ByteSlice.of(PostgresText.of(type, value));
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    out.putString(text(type, value));
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putLength(0);
  }
}
