package io.walhouse.source.postgres;

import java.io.InputStream;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.UnaryOperator;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.VisibleBufferedInputStream;

/** The one place that reaches into the bundled driver, for the stream of a connection. */
final class DriverStream {
  private static final Field STREAM = field(QueryExecutorBase.class, "pgStream");
  private static final Field INPUT = field(PGStream.class, "pgInput");
  private static final Field UNBUFFERED = field(VisibleBufferedInputStream.class, "wrapped");

  final PGStream output;
  final VisibleBufferedInputStream input;

  DriverStream(Connection connection) throws SQLException {
    try {
      output = (PGStream) STREAM.get(connection.unwrap(BaseConnection.class).getQueryExecutor());
      input = (VisibleBufferedInputStream) INPUT.get(output);
    } catch (IllegalAccessException e) {
      throw foreignDriver(e);
    }
  }

  void filterInput(UnaryOperator<InputStream> filter) {
    try {
      UNBUFFERED.set(input, filter.apply(input.getWrapped()));
    } catch (IllegalAccessException e) {
      throw foreignDriver(e);
    }
  }

  private static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw foreignDriver(e);
    }
  }

  private static LinkageError foreignDriver(ReflectiveOperationException cause) {
    return new LinkageError("This is not the Postgres driver that Walhouse was built with", cause);
  }
}
