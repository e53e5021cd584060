package io.walhouse.source.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The raw column texts of one row, from the WAL or from COPY. Reused from row to row. */
public final class Tuple {
  private static final int NULL = -1;
  private static final int UNCHANGED = -2;

  private byte[] data = {};
  private int[] starts = new int[16];
  private int[] lengths = new int[16];
  private int size;

  /** Reads pgoutput's TupleData. */
  public void readWal(ByteBuffer message) {
    reset(message.array(), message.getChar());
    for (int i = 0; i < size; i++) {
      byte kind = message.get();
      if (kind == 't') {
        int length = message.getInt();
        if (length < 0 || length > message.remaining()) {
          throw new IllegalArgumentException("a value is longer than its message");
        }
        starts[i] = message.arrayOffset() + message.position();
        lengths[i] = length;
        message.position(message.position() + length);
      } else if (kind == 'n' || kind == 'u') {
        lengths[i] = kind == 'n' ? NULL : UNCHANGED;
      } else {
        throw new IllegalArgumentException("a value is of unknown kind " + kind);
      }
    }
  }

  /** Reads one line of COPY's text format, and removes its escapes in place. */
  public void readCopy(byte[] line, int columns) {
    reset(line, columns);
    require(line.length > 0 && line[line.length - 1] == '\n');
    int at = 0;
    for (int i = 0; i < columns; i++) {
      starts[i] = at;
      at = Scan.toCopySpecial(line, at);
      lengths[i] = at - starts[i];
      if (line[at] == '\\') {
        at = unescape(i, at);
      }
      require(line[at++] == (i + 1 < columns ? '\t' : '\n'));
    }
    require(columns == 0 || at == line.length);
  }

  private static void require(boolean wellFormed) {
    if (!wellFormed) {
      throw new IllegalArgumentException("a row does not have the columns of its query");
    }
  }

  private int unescape(int column, int from) {
    if (data[from + 1] == 'N' && from == starts[column]) {
      lengths[column] = NULL;
      return from + 2;
    }
    int read = from;
    int write = from;
    for (byte b = data[read]; b != '\t' && b != '\n'; b = data[++read]) {
      data[write++] = b == '\\' ? escaped(data[++read]) : b;
    }
    lengths[column] = write - starts[column];
    return read;
  }

  private static byte escaped(byte letter) {
    return switch (letter) {
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'v' -> 0x0b;
      case '\\' -> letter;
      default -> throw new IllegalArgumentException("a row has an unknown escape");
    };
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

  public @Nullable Object decode(int column, Decoder decoder) {
    int length = lengths[column];
    return length < 0 ? null : decoder.decode(data, starts[column], starts[column] + length);
  }

  public @Nullable String text(int column) {
    return lengths[column] < 0 ? null : new String(data, starts[column], lengths[column], UTF_8);
  }
}
