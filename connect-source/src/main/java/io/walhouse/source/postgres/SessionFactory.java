package io.walhouse.source.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;

/** Opens connections to the source database. */
public interface SessionFactory {

  /** {@code extra} holds driver properties. */
  Connection connect(Map<String, String> extra) throws SQLException;

  /** A session whose reads fail after {@code readTimeout} without a byte from the server. */
  default PostgresSession open(Duration readTimeout) {
    return PostgresSession.open(
        this, Map.of("socketTimeout", String.valueOf(readTimeout.toSeconds())));
  }
}
