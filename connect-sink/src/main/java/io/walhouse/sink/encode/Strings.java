package io.walhouse.sink.encode;

import io.walhouse.contract.PostgresText;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;

/** String, which takes any value as Postgres' text, and bytes as they are. */
record Strings(Type type) implements Scalar {

  static Slice text(Type type, Object value) {
    return value instanceof Slice slice ? slice : Slice.of(PostgresText.of(type, value));
  }

  @Override
  public void write(Object value, Bytes out) {
    out.putString(text(type, value));
  }

  @Override
  public void blank(Bytes out) {
    out.putLength(0);
  }
}
