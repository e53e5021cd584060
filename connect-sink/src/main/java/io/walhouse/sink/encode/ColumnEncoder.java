package io.walhouse.sink.encode;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes one column of a Native block. A column is one or more runs of bytes, sent one after
 * another; an encoder knows their places among the runs of the block, and keeps no state.
 */
sealed interface ColumnEncoder {
  void write(@Nullable Object value, ChunkedBuffer[] runs);

  /** Writes NULL, or a placeholder if the type has no NULL. */
  void blank(ChunkedBuffer[] runs);

  record Required(ScalarEncoder scalar, int run) implements ColumnEncoder {
    @Override
    public void write(@Nullable Object value, ChunkedBuffer[] runs) {
      if (value == null) {
        throw new ValueDoesNotFitException("is NULL");
      }
      scalar.write(value, runs[run]);
    }

    @Override
    public void blank(ChunkedBuffer[] runs) {
      scalar.blank(runs[run]);
    }
  }

  /** The flags, then the values. */
  record OrNull(ScalarEncoder scalar, int flags, int run) implements ColumnEncoder {
    @Override
    public void write(@Nullable Object value, ChunkedBuffer[] runs) {
      if (value == null) {
        blank(runs);
      } else {
        runs[flags].putByte(0);
        scalar.write(value, runs[run]);
      }
    }

    @Override
    public void blank(ChunkedBuffer[] runs) {
      runs[flags].putByte(1);
      scalar.blank(runs[run]);
    }
  }

  /** Where each array ends, then all elements. */
  record ArrayOf(int ends, ColumnEncoder element) implements ColumnEncoder {
    @Override
    public void write(@Nullable Object value, ChunkedBuffer[] runs) {
      if (!((value == null ? List.of() : JsonEncoder.structure(value)) instanceof List<?> items)) {
        throw ValueDoesNotFitException.not("an array of one dimension that starts at 1");
      }
      for (Object item : items) {
        element.write(item, runs);
      }
      runs[ends].putLong(runs[ends].lastLong() + items.size());
    }

    @Override
    public void blank(ChunkedBuffer[] runs) {
      write(null, runs);
    }
  }

  /** Where each map ends, then all keys, then all values. */
  record MapOf(int ends, ColumnEncoder keys, ColumnEncoder values) implements ColumnEncoder {
    @Override
    public void write(@Nullable Object value, ChunkedBuffer[] runs) {
      Map<?, ?> entries = value == null ? Map.of() : JsonEncoder.object(value);
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        keys.write(entry.getKey(), runs);
        values.write(entry.getValue(), runs);
      }
      runs[ends].putLong(runs[ends].lastLong() + entries.size());
    }

    @Override
    public void blank(ChunkedBuffer[] runs) {
      write(null, runs);
    }
  }
}
