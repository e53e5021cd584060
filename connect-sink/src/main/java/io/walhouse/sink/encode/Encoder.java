package io.walhouse.sink.encode;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes one column of a Native block. A column is one or more runs of bytes, sent one after
 * another; an encoder knows their places among the runs of the block, and keeps no state.
 */
sealed interface Encoder {
  void write(@Nullable Object value, Bytes[] runs);

  /** Writes NULL, or else a value that means nothing. */
  void blank(Bytes[] runs);

  record Required(Scalar scalar, int run) implements Encoder {
    @Override
    public void write(@Nullable Object value, Bytes[] runs) {
      if (value == null) {
        throw new Misfit("is NULL");
      }
      scalar.write(value, runs[run]);
    }

    @Override
    public void blank(Bytes[] runs) {
      scalar.blank(runs[run]);
    }
  }

  /** The flags, then the values. */
  record OrNull(Scalar scalar, int flags, int run) implements Encoder {
    @Override
    public void write(@Nullable Object value, Bytes[] runs) {
      if (value == null) {
        blank(runs);
      } else {
        runs[flags].putByte(0);
        scalar.write(value, runs[run]);
      }
    }

    @Override
    public void blank(Bytes[] runs) {
      runs[flags].putByte(1);
      scalar.blank(runs[run]);
    }
  }

  /** Where each array ends, then all elements. */
  record ArrayOf(int ends, Encoder element) implements Encoder {
    @Override
    public void write(@Nullable Object value, Bytes[] runs) {
      if (!((value == null ? List.of() : JsonObjects.structure(value)) instanceof List<?> items)) {
        throw Misfit.not("an array of one dimension that starts at 1");
      }
      for (Object item : items) {
        element.write(item, runs);
      }
      runs[ends].putLong(runs[ends].lastLong() + items.size());
    }

    @Override
    public void blank(Bytes[] runs) {
      write(null, runs);
    }
  }

  /** Where each map ends, then all keys, then all values. */
  record MapOf(int ends, Encoder keys, Encoder values) implements Encoder {
    @Override
    public void write(@Nullable Object value, Bytes[] runs) {
      Map<?, ?> entries = value == null ? Map.of() : JsonObjects.object(value);
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        keys.write(entry.getKey(), runs);
        values.write(entry.getValue(), runs);
      }
      runs[ends].putLong(runs[ends].lastLong() + entries.size());
    }

    @Override
    public void blank(Bytes[] runs) {
      write(null, runs);
    }
  }
}
