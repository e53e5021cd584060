package io.walhouse.it.faults;

import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A steady flow of transactions into a {@link ProxiedPipeline}'s tables, also after Postgres has
 * been down.
 */
final class ReconnectingWriter implements AutoCloseable {
  private final AtomicInteger commits = new AtomicInteger();
  private final ProxiedPipeline proxied;
  private final Thread thread = new Thread(this::run, "load");
  private volatile boolean closed;

  ReconnectingWriter(ProxiedPipeline proxied) {
    this.proxied = proxied;
    thread.start();
  }

  private void run() {
    PostgresDatabase pg = proxied.pg;
    while (!closed) {
      try (Connection connection = pg.tryConnect();
          Statement statement = connection.createStatement()) {
        while (!closed) {
          statement.execute(ProxiedPipeline.WRITE + "; SELECT pg_sleep(0.02)");
          commits.incrementAndGet();
        }
      } catch (SQLException down) {
        Unchecked.run(() -> Thread.sleep(50));
      }
    }
  }

  void awaitCommits() {
    int enough = commits.get() + 10;
    Waits.await("commits").until(() -> commits.get() >= enough);
  }

  /** Waits until a row that is written from now on has arrived. */
  void awaitFlow() {
    long last = proxied.pg.number("SELECT max(id) FROM keyed");
    Waits.await("new rows")
        .failFast(proxied.pipeline::assertHealthy)
        .until(() -> proxied.ch.number("SELECT max(id) FROM keyed") > last);
  }

  @Override
  public void close() {
    closed = true;
    Unchecked.run(thread::join);
  }
}
