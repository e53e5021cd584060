package io.walhouse.source.wal;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;

/**
 * Sits between the replication socket and the driver, which would allocate any message whole. It
 * leaves the large values out of a row that is too large, and marks its message with {@link #MARK}.
 * All other bytes pass unchanged.
 */
final class LargeRowFilter extends InputStream {
  /** Comes before the type of a shortened pgoutput message. */
  static final byte MARK = '!';

  private static final int HEADER_BYTES = 1 + Integer.BYTES;
  private static final int WAL_HEADER_BYTES = 1 + 3 * Long.BYTES;
  private static final int KEPT_VALUE_BYTES = 8 << 10;

  private final InputStream socket;
  private final int maxBytes;

  /** Bytes that were read from the socket too early. */
  private ByteArrayInputStream unread = new ByteArrayInputStream(new byte[0]);

  /** Bytes that are passed on before any others. */
  private ByteArrayInputStream ready = new ByteArrayInputStream(new byte[0]);

  /** What is left of the present message. */
  private long remaining;

  /** Whether a message's type has been passed on without its length. */
  private boolean atLength;

  /** The socket must be between two messages. */
  LargeRowFilter(InputStream socket, int maxBytes) {
    this.socket = socket;
    this.maxBytes = maxBytes;
  }

  @Override
  public int available() throws IOException {
    return ready.available() + unread.available() + socket.available();
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  /**
   * The driver probes for a message with a read that must not block. So where a message needs a
   * closer look, its type is passed on alone. The driver's next read may then block.
   */
  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (atLength) {
      readLength();
    }
    if (ready.available() > 0) {
      return ready.read(target, offset, length);
    }
    int count = (unread.available() > 0 ? unread : socket).read(target, offset, length);
    ByteBuffer bytes = ByteBuffer.wrap(target);
    while (remaining < count) {
      int start = (int) remaining;
      if (start + HEADER_BYTES > count || bytes.getInt(offset + start + 1) > maxBytes) {
        ByteArrayOutputStream rest = new ByteArrayOutputStream();
        rest.write(target, offset + start + 1, count - start - 1);
        unread.transferTo(rest);
        unread = new ByteArrayInputStream(rest.toByteArray());
        atLength = true;
        return start + 1;
      }
      remaining += 1L + bytes.getInt(offset + start + 1);
    }
    remaining -= Math.max(count, 0);
    return count;
  }

  private void readLength() throws IOException {
    // A SequenceInputStream closes each part at its end, which does nothing to an array.
    DataInputStream in = new DataInputStream(new SequenceInputStream(unread, socket));
    int length = in.readInt();
    byte[] body = length > maxBytes ? shorten(in, length - Integer.BYTES) : new byte[0];
    remaining = length > maxBytes ? 0 : length - Integer.BYTES;
    ready =
        new ByteArrayInputStream(
            ByteBuffer.allocate(Integer.BYTES + body.length)
                .putInt(length > maxBytes ? Integer.BYTES + body.length : length)
                .put(body)
                .array());
    atLength = false;
  }

  private static byte[] shorten(DataInputStream in, int length) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.write(in.readNBytes(WAL_HEADER_BYTES));
    byte type = in.readByte();
    if (type == 'M') {
      // An application's logical message, which the parser ignores.
      out.write(type);
      in.skipNBytes(length - WAL_HEADER_BYTES - 1L);
      return bytes.toByteArray();
    }
    out.write(new byte[] {MARK, type});
    out.writeInt(in.readInt());
    byte tag;
    do {
      tag = in.readByte();
      out.write(tag);
      shortenTuple(in, out);
    } while (type == 'U' && tag != 'N');
    return bytes.toByteArray();
  }

  private static void shortenTuple(DataInputStream in, DataOutputStream out) throws IOException {
    int columns = in.readUnsignedShort();
    out.writeShort(columns);
    for (int column = 0; column < columns; column++) {
      byte kind = in.readByte();
      int length = kind == 't' ? in.readInt() : 0;
      if (length > KEPT_VALUE_BYTES) {
        in.skipNBytes(length);
        out.write('u');
      } else {
        out.write(kind);
        if (kind == 't') {
          out.writeInt(length);
          out.write(in.readNBytes(length));
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
