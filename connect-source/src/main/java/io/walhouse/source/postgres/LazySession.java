package io.walhouse.source.postgres;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A session that connects on first use, and again after it was disconnected. */
public final class LazySession {
  private final Supplier<PostgresSession> connect;
  private volatile @Nullable PostgresSession session;

  public LazySession(Supplier<PostgresSession> connect) {
    this.connect = connect;
  }

  /** Only one thread at a time may call this. */
  public PostgresSession get() {
    PostgresSession open = session;
    if (open == null) {
      open = connect.get();
      session = open;
    }
    return open;
  }

  public boolean isConnected() {
    return session != null;
  }

  /** Cuts the connection, if there is one. Safe from any thread, also during a query. */
  public void disconnect() {
    PostgresSession open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }
}
