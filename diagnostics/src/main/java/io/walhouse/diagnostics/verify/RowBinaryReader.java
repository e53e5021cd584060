package io.walhouse.diagnostics.verify;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Reads the strings of ClickHouse's RowBinary format. An answer that breaks off throws. */
final class RowBinaryReader {
  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private int position;
  private int limit;

  RowBinaryReader(InputStream in) {
    this.in = in;
  }

  boolean hasMore() throws IOException {
    if (position == limit) {
      position = 0;
      limit = in.readNBytes(buffer, 0, buffer.length);
    }
    return position < limit;
  }

  /** With one character for each byte. */
  String string() throws IOException {
    int length = 0;
    for (int shift = 0, part = -1; part < 0; shift += 7) {
      requireMore();
      part = buffer[position++];
      length |= (part & 0x7f) << shift;
    }
    if (length <= limit - position) {
      return take(length);
    }
    StringBuilder text = new StringBuilder();
    while (text.length() < length) {
      requireMore();
      text.append(take(Math.min(length - text.length(), limit - position)));
    }
    return text.toString();
  }

  private String take(int length) {
    position += length;
    return new String(buffer, position - length, length, ISO_8859_1);
  }

  private void requireMore() throws IOException {
    if (!hasMore()) {
      throw new EOFException("the answer ended within a row");
    }
  }
}
