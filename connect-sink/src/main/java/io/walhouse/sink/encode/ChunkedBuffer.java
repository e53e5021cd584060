package io.walhouse.sink.encode;

import io.walhouse.contract.ByteSlice;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.SoftReference;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.stream.Stream;

/**
 * A growing run of little-endian bytes. It grows by chunks, so nothing is copied twice and no array
 * is large enough to need a heap region of its own.
 */
final class ChunkedBuffer {
  private static final int MAX_CHUNK = 1 << 16;
  private static final int SHARE_FROM = 1 << 20;
  private static final byte[] NONE = {};
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /**
   * Chunks for reuse. They live through several garbage collections, each of which would copy a new
   * one.
   */
  private static final Queue<SoftReference<byte[]>> SPARE = new ArrayBlockingQueue<>(768);

  private final List<ByteSlice> full = new ArrayList<>();
  private long fullSize;
  private byte[] chunk = NONE;
  private int position;
  private long mark;

  long size() {
    return fullSize + position;
  }

  /** Accepts what has been written, and returns the size. */
  long commit() {
    mark = size();
    return mark;
  }

  /** Forgets what was written since the last commit. */
  void rollBack() {
    while (fullSize >= mark && !full.isEmpty()) {
      ByteSlice last = full.remove(full.size() - 1);
      fullSize -= last.length();
      chunk = mark == 0 ? NONE : last.array();
    }
    position = (int) (mark - fullSize);
  }

  void putByte(int value) {
    reserve(1);
    chunk[position++] = (byte) value;
  }

  void putLong(long value) {
    reserve(8);
    LONG.set(chunk, position, value);
    position += 8;
  }

  /** Writes an integer of any width, repeating the sign. */
  void putInteger(long value, int width) {
    if (width == 4) {
      reserve(4);
      INT.set(chunk, position, (int) value);
      position += 4;
    } else if (width >= 8) {
      putLong(value);
      for (int i = 8; i < width; i += 8) {
        putLong(value >> 63);
      }
    } else {
      for (int i = 0; i < width; i++) {
        putByte((int) (value >> (8 * i)));
      }
    }
  }

  void putInteger(BigInteger value, int width) {
    for (int i = 0; i < width; i += 8) {
      putInteger(value.shiftRight(8 * i).longValue(), Math.min(width, 8));
    }
  }

  /** The last value of a run that holds nothing but longs, or 0. */
  long lastLong() {
    return position == 0 ? 0 : (long) LONG.get(chunk, position - 8);
  }

  void putLength(int length) {
    int rest = length;
    for (; rest > 0x7f; rest >>>= 7) {
      putByte(rest | 0x80);
    }
    putByte(rest);
  }

  void putString(ByteSlice text) {
    putLength(text.length());
    put(text);
  }

  void put(ByteSlice bytes) {
    int length = bytes.length();
    if (length >= SHARE_FROM) {
      share(bytes);
      return;
    }
    for (int done = 0; done < length; ) {
      reserve(1);
      int count = Math.min(length - done, chunk.length - position);
      System.arraycopy(bytes.array(), bytes.offset() + done, chunk, position, count);
      position += count;
      done += count;
    }
  }

  /**
   * Refers to a huge value instead of copying it. Its last byte is copied, so that a rollback
   * position always lies in one of our own chunks.
   */
  private void share(ByteSlice bytes) {
    int shared = bytes.length() - 1;
    nextChunk();
    full.add(new ByteSlice(bytes.array(), bytes.offset(), shared));
    fullSize += shared;
    putByte(bytes.array()[bytes.offset() + shared]);
  }

  private void reserve(int count) {
    if (chunk.length - position < count) {
      nextChunk();
    }
  }

  private void nextChunk() {
    if (position > 0) {
      full.add(new ByteSlice(chunk, 0, position));
      fullSize += position;
    }
    int size = (int) Math.min(Math.max(fullSize / 2, 32), MAX_CHUNK);
    SoftReference<byte[]> kept = size == MAX_CHUNK ? SPARE.poll() : null;
    byte[] spare = kept == null ? null : kept.get();
    chunk = spare != null ? spare : new byte[size];
    position = 0;
  }

  /** Offers the chunks for reuse. Nothing may read or write this run afterwards. */
  void recycle() {
    Stream.concat(full.stream().map(ByteSlice::array), Stream.of(chunk))
        .filter(array -> array.length == MAX_CHUNK)
        .forEach(array -> SPARE.offer(new SoftReference<>(array)));
    full.clear();
    chunk = NONE;
  }

  void writeTo(OutputStream out) throws IOException {
    for (ByteSlice slice : full) {
      out.write(slice.array(), slice.offset(), slice.length());
    }
    out.write(chunk, 0, position);
  }
}
