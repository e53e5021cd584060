package io.walhouse.sink.encode;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;

/** FixedString(N), which pads with zero bytes. */
record FixedStringEncoder(DataType type, int width) implements ScalarEncoder {

  @Override
  public void write(Object value, ChunkedBuffer out) {
    ByteSlice text = StringEncoder.text(type, value);
    if (text.length() > width) {
      throw new ValueDoesNotFitException("is too long");
    }
    out.put(text);
    pad(width - text.length(), out);
  }

  @Override
  public void blank(ChunkedBuffer out) {
    pad(width, out);
  }

  private static void pad(int count, ChunkedBuffer out) {
    for (int i = 0; i < count; i++) {
      out.putByte(0);
    }
  }
}
