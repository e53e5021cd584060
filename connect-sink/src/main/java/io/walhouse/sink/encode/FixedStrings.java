package io.walhouse.sink.encode;

import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;

/** FixedString(N), which pads with zero bytes. */
record FixedStrings(Type type, int width) implements Scalar {

  @Override
  public void write(Object value, Bytes out) {
    Slice text = Strings.text(type, value);
    if (text.length() > width) {
      throw new Misfit("is too long");
    }
    out.put(text);
    pad(width - text.length(), out);
  }

  @Override
  public void blank(Bytes out) {
    pad(width, out);
  }

  private static void pad(int count, Bytes out) {
    for (int i = 0; i < count; i++) {
      out.putByte(0);
    }
  }
}
