package io.walhouse.source.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PGStream;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * The rows of a query as they arrive, each as the bytes of its DataRow message.
 *
 * <p>This reads the driver's stream itself, since the driver offers no good way. A result set
 * gathers a number of rows however large they are, and COPY has the server escape every byte and
 * the reader look at it again, which is a tenth of a backfill's time.
 */
public final class RowStream {
  private static final int HEADER_BYTES = 1 + Integer.BYTES;
  private static final int LARGE_BYTES = 1 << 20;

  /** A single row that waits somewhere keeps its whole buffer alive. */
  private static final int BUFFER_BYTES = 32 << 10;

  private final InputStream input;

  /** What has been read and not yet taken. Rows point into it, so it is never written twice. */
  private ByteBuffer buffer = ByteBuffer.allocate(0);

  RowStream(Connection connection, String select) throws SQLException {
    byte[] text = (select + '\0').getBytes(UTF_8);
    DriverStream driver = new DriverStream(connection);
    input = driver.input;
    PGStream stream = driver.output;
    try {
      stream.sendChar('Q');
      stream.sendInteger4(Integer.BYTES + text.length);
      stream.send(text);
      stream.flush();
    } catch (IOException e) {
      throw PostgresException.broken(e);
    }
  }

  /**
   * Returns null at the end. Until then, or until this throws, the session cannot run another
   * query.
   */
  public @Nullable ByteSlice next() {
    return next(bytes -> true);
  }

  /**
   * The same, but {@code admits} is asked before a large row is read into memory, with its size. A
   * row that it refuses is passed over, and comes back empty.
   */
  public @Nullable ByteSlice next(IntPredicate admits) {
    PostgresException failure = null;
    try {
      while (true) {
        require(HEADER_BYTES);
        byte type = buffer.get();
        int length = buffer.getInt() - Integer.BYTES;
        if (type == 'D' && length > LARGE_BYTES) {
          if (length > RowTooLargeException.MAX_BYTES) {
            throw new RowTooLargeException(length);
          }
          if (!admits.test(length)) {
            input.skipNBytes((long) length - buffer.remaining());
            buffer = ByteBuffer.allocate(0);
            return ByteSlice.of(new byte[0]);
          }
        }
        require(length);
        ByteSlice body = new ByteSlice(buffer.array(), buffer.position(), length);
        buffer.position(buffer.position() + length);
        if (type == 'D') {
          return body;
        } else if (type == 'E') {
          failure =
              new PostgresException(new PSQLException(new ServerErrorMessage(body.toString())));
        } else if (type == 'Z') {
          break;
        }
      }
    } catch (IOException e) {
      // After a fatal error the server hangs up.
      throw failure != null ? failure : PostgresException.broken(e);
    }
    if (failure != null) {
      throw failure;
    }
    return null;
  }

  /** Reads until the buffer holds that many bytes, plus whatever else has already arrived. */
  private void require(int bytes) throws IOException {
    if (buffer.remaining() >= bytes) {
      return;
    }
    if (buffer.capacity() - buffer.position() < bytes) {
      buffer = ByteBuffer.allocate(Math.max(BUFFER_BYTES, bytes)).put(buffer).flip();
    }
    int count =
        Math.max(
            bytes - buffer.remaining(),
            Math.min(input.available(), buffer.capacity() - buffer.limit()));
    if (input.readNBytes(buffer.array(), buffer.limit(), count) < count) {
      throw new EOFException("The server closed the connection");
    }
    buffer.limit(buffer.limit() + count);
  }
}
