package io.walhouse.source.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.text.ValueDecoder;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The raw column texts of one row, from the WAL or from a query. Reused from row to row. */
public final class Tuple {
  private static final int NULL = -1;
  private static final int UNCHANGED = -2;

  private byte[] data = {};
  private int[] starts = new int[16];
  private int[] lengths = new int[16];
  private int size;

  /** A row of one value. */
  public static Tuple of(byte[] text) {
    Tuple tuple = new Tuple();
    tuple.reset(text, 1);
    tuple.lengths[0] = text.length;
    return tuple;
  }

  /** Reads pgoutput's TupleData. */
  public void readWal(ByteBuffer message) {
    reset(message.array(), message.getChar());
    int offset = message.arrayOffset();
    for (int i = 0; i < size; i++) {
      byte kind = message.get();
      if (kind == 't') {
        take(i, message.getInt(), message, offset);
      } else if (kind == 'n' || kind == 'u') {
        lengths[i] = kind == 'n' ? NULL : UNCHANGED;
      } else {
        throw new IllegalArgumentException("a value is of unknown kind " + kind);
      }
    }
  }

  /** Reads a row of a query: the body of a DataRow message. */
  public void readRow(ByteSlice message, int columns) {
    ByteBuffer in = ByteBuffer.wrap(message.array(), message.offset(), message.length());
    reset(message.array(), in.getChar());
    for (int i = 0; i < size; i++) {
      int length = in.getInt();
      if (length == NULL) {
        lengths[i] = NULL;
      } else {
        take(i, length, in, 0);
      }
    }
    if (size != columns || in.hasRemaining()) {
      throw new IllegalArgumentException("a row does not have the columns of its query");
    }
  }

  private void take(int column, int length, ByteBuffer message, int offset) {
    if (length < 0 || length > message.remaining()) {
      throw new IllegalArgumentException("a value is longer than its message");
    }
    starts[column] = offset + message.position();
    lengths[column] = length;
    message.position(message.position() + length);
  }

  private void reset(byte[] bytes, int columns) {
    data = bytes;
    size = columns;
    if (columns > starts.length) {
      starts = new int[columns];
      lengths = new int[columns];
    }
  }

  public int size() {
    return size;
  }

  /** A large value that an update left alone, and that the WAL therefore lacks. */
  public boolean isUnchanged(int column) {
    return lengths[column] == UNCHANGED;
  }

  public boolean hasValue(int column) {
    return lengths[column] >= 0;
  }

  public @Nullable Object decode(int column, ValueDecoder decoder) {
    int length = lengths[column];
    return length < 0 ? null : decoder.decode(data, starts[column], starts[column] + length);
  }

  public @Nullable String text(int column) {
    return lengths[column] < 0 ? null : new String(data, starts[column], lengths[column], UTF_8);
  }
}
