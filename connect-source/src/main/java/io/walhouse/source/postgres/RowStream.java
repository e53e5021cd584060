package io.walhouse.source.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.contract.ByteSlice;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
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
 * the reader look at it again. {@code RowStreamBenchmark} times all three.
 */
public final class RowStream {
  private static final int HEADER_BYTES = 1 + Integer.BYTES;
  private static final int LARGE_BYTES = 1 << 20;

  /** A single row that waits somewhere keeps its whole buffer alive. */
  private static final int BUFFER_BYTES = 32 << 10;

  private final InputStream input;

  /** What has been read and not yet taken. Rows point into it, so it is never written twice. */
  private ByteBuffer buffer = ByteBuffer.allocate(0);

  /** How many results are still to come after the present one. */
  private int laterResults;

  private boolean inResult;
  private boolean ended;

  /** {@code select} may have several statements, of which {@code results} return rows. */
  RowStream(Connection connection, String select, int results) throws SQLException {
    laterResults = results - 1;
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
    return next(admits, RowTooLargeException.MAX_BYTES);
  }

  private @Nullable ByteSlice next(IntPredicate admits, int maxBytes) {
    PostgresException failure = null;
    try {
      while (!ended) {
        require(HEADER_BYTES);
        byte type = buffer.get();
        int length = buffer.getInt() - Integer.BYTES;
        if (type == 'D' && length > LARGE_BYTES) {
          if (length > maxBytes) {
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
        }
        ended = type == 'Z' || (type == 'C' && inResult && laterResults > 0);
        inResult = !ended && (inResult || type == 'T');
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

  /** The next row's values as text, with an empty text for NULL. Empty at the end. */
  public List<String> nextTexts() {
    ByteSlice row = next();
    if (row == null) {
      return List.of();
    }
    ByteBuffer message = ByteBuffer.wrap(row.toBytes());
    List<String> texts = new ArrayList<>();
    for (int columns = message.getChar(); columns > 0; columns--) {
      byte[] text = new byte[Math.max(0, message.getInt())];
      message.get(text);
      texts.add(new String(text, UTF_8));
    }
    return texts;
  }

  /** Passes over the rest of this result, and goes on to the next one if there is any. */
  void skipResult() {
    while (next(bytes -> false, Integer.MAX_VALUE) != null) {
      // The row is not wanted.
    }
    ended = laterResults-- == 0;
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
