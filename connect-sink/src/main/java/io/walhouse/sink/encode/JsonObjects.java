package io.walhouse.sink.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.Json;
import io.walhouse.contract.Slice;
import io.walhouse.contract.Type;
import java.io.UncheckedIOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** JSON, which is sent as text for the server to take apart. */
record JsonObjects(Type type) implements Scalar {
  private static final Slice EMPTY = Slice.of("{}");

  /** A value as it is, unless it is text: then the JSON that it spells. */
  static @Nullable Object structure(Object value) {
    try {
      return value instanceof Slice || value instanceof String
          ? Json.readUntyped(value.toString().getBytes(UTF_8))
          : value;
    } catch (UncheckedIOException e) {
      throw Misfit.not("JSON");
    }
  }

  static Map<?, ?> object(Object value) {
    if (structure(value) instanceof Map<?, ?> map) {
      return map;
    }
    throw Misfit.not("a JSON object");
  }

  @Override
  public void write(Object value, Bytes out) {
    out.putString(object(value).isEmpty() ? EMPTY : Strings.text(type, value));
  }

  @Override
  public void blank(Bytes out) {
    out.putString(EMPTY);
  }
}
