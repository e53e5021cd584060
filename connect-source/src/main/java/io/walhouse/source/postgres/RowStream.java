package io.walhouse.source.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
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
  private final PGStream stream;

  RowStream(Connection connection, String select) throws SQLException {
    stream = streamOf(connection);
    byte[] text = (select + '\0').getBytes(UTF_8);
    try {
      stream.sendChar('Q');
      stream.sendInteger4(Integer.BYTES + text.length);
      stream.send(text);
      stream.flush();
    } catch (IOException e) {
      throw PostgresException.broken(e);
    }
  }

  private static PGStream streamOf(Connection connection) throws SQLException {
    try {
      Field field = QueryExecutorBase.class.getDeclaredField("pgStream");
      field.setAccessible(true);
      return (PGStream) field.get(connection.unwrap(BaseConnection.class).getQueryExecutor());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the Postgres driver that Walhouse was built with", e);
    }
  }

  /** Null at the end. Until then, or until it throws, the session can only be closed. */
  public byte @Nullable [] next() {
    PostgresException failure = null;
    try {
      while (true) {
        int type = stream.receiveChar();
        byte[] body = stream.receive(stream.receiveInteger4() - Integer.BYTES);
        if (type == 'D') {
          return body;
        } else if (type == 'E') {
          failure =
              new PostgresException(
                  new PSQLException(new ServerErrorMessage(new String(body, UTF_8))));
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
}
