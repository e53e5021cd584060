package io.walhouse.sink.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Json;
import java.io.UncheckedIOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON, which is sent as text for the server to take apart. */
record JsonEncoder(DataType type) implements ScalarEncoder {
  private static final ByteSlice EMPTY = ByteSlice.of("{}");

  /** A value as it is, unless it is text: then the JSON that it spells. */
  static @Nullable Object structure(Object value) {
    try {
      return value instanceof ByteSlice || value instanceof String
          ? Json.readUntyped(value.toString().getBytes(UTF_8))
          : value;
    } catch (UncheckedIOException e) {
      throw ValueDoesNotFitException.not("JSON");
    }
  }

  static Map<?, ?> object(Object value) {
    if (structure(value) instanceof Map<?, ?> map) {
      return map;
    }
    throw ValueDoesNotFitException.not("a JSON object");
  }

  @Override
  public void write(Object value, ChunkedBuffer out) {
    out.putString(object(value).isEmpty() ? EMPTY : StringEncoder.text(type, value));
  }

  @Override
  public void blank(ChunkedBuffer out) {
    out.putString(EMPTY);
  }
}
