package io.walhouse.sink.encode;

import io.walhouse.contract.DataType;
import io.walhouse.contract.text.PostgresArray;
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
        throw ValueDoesNotFitException.not("an array");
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

  /** Lets only an array of Postgres through that has the form of the column. */
  record DimensionsOf(DataType source, int dimensions, ColumnEncoder lists)
      implements ColumnEncoder {
    static PostgresArray read(DataType source, Object value) {
      try {
        return value instanceof PostgresArray array ? array : PostgresArray.of(source, value);
      } catch (IllegalArgumentException | ArithmeticException e) {
        throw ValueDoesNotFitException.not("an array");
      }
    }

    @Override
    public void write(@Nullable Object value, ChunkedBuffer[] runs) {
      if (value == null
          || (value instanceof List<?> items && (dimensions == 1 || items.isEmpty()))) {
        lists.write(value, runs);
        return;
      }
      PostgresArray array = read(source, value);
      if (array.dimensions() != dimensions) {
        throw ValueDoesNotFitException.dimensions(array.dimensions());
      }
      if (!array.startsAtOne()) {
        throw new ValueDoesNotFitException("is an array that does not start at 1");
      }
      lists.write(array.items(), runs);
    }

    @Override
    public void blank(ChunkedBuffer[] runs) {
      lists.blank(runs);
    }
  }

  /** Writes what a function makes of each value. */
  record Converted(Conversion conversion, ColumnEncoder column) implements ColumnEncoder {
    interface Conversion {
      @Nullable Object apply(@Nullable Object value);
    }

    @Override
    public void write(@Nullable Object value, ChunkedBuffer[] runs) {
      column.write(conversion.apply(value), runs);
    }

    @Override
    public void blank(ChunkedBuffer[] runs) {
      column.blank(runs);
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
