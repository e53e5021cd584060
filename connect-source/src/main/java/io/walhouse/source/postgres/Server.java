package io.walhouse.source.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;

/** Opens connections to the source database. */
public interface Server {

  /** {@code extra} holds driver properties. */
  Connection connect(Map<String, String> extra) throws SQLException;

  /** A session for reading key ranges, which are too short to gain by workers or compilation. */
  default Session openForRanges() {
    Session session = open(Duration.ofMinutes(10));
    session.execute(
        "SET max_parallel_workers_per_gather = 0"
            + (session.version() >= 11 ? "; SET jit = off" : ""));
    return session;
  }

  /** A session whose reads fail after {@code silence} without a byte from the server. */
  default Session open(Duration silence) {
    return Session.open(this, Map.of("socketTimeout", String.valueOf(silence.toSeconds())));
  }
}
