package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stands in front of a real server without TLS, and behaves as hosted services are reported to.
 * Until it is told to, it passes everything on.
 */
public final class ManagedPostgres implements AutoCloseable {
  /** A first message of this length asks for encryption, and another one follows it. */
  private static final int NEGOTIATION_BYTES = 4;

  /** The report does not give the SQLSTATE. */
  private static final String REFUSAL =
      "DO $$ BEGIN RAISE feature_not_supported USING MESSAGE = 'TIMELINE_HISTORY is not allowed on a logical replication connection'; END $$\0";

  /** The message's position is shifted as far as in one report. */
  private static final String SHIFT =
      "CREATE FUNCTION pg_catalog.%s(%s) RETURNS pg_lsn LANGUAGE sql AS $$ SELECT ('B0234/' || split_part(real_%1$s(%s)::text, '/', 2))::pg_lsn $$";

  private final TcpProxy proxy;
  private final AtomicInteger historyRequests = new AtomicInteger();
  private final AtomicInteger sleepyLogins = new AtomicInteger();
  private volatile boolean refusesHistory;

  public ManagedPostgres(int serverPort) {
    proxy = TcpProxy.relaying(serverPort, this::relay);
  }

  public int port() {
    return proxy.port();
  }

  /** As on Amazon Aurora, {@code pg_logical_emit_message} returns a position outside the WAL. */
  public static void misplaceMessages(PostgresDatabase database) {
    misplace(database, "pg_logical_emit_message", "bool, text, text", "$1, $2, $3");
  }

  /** Worse than any report: {@code pg_current_wal_lsn} does so too. */
  public static void misplaceEndOfWal(PostgresDatabase database) {
    misplace(database, "pg_current_wal_lsn", "", "");
  }

  private static void misplace(
      PostgresDatabase database, String function, String parameters, String arguments) {
    database.execute(
        "UPDATE pg_proc SET proname = 'real_%1$s' WHERE proname = '%1$s'".formatted(function),
        SHIFT.formatted(function, parameters, arguments));
  }

  /** As Azure does on a logical replication connection. */
  public void refuseTimelineHistory() {
    refusesHistory = true;
  }

  public int timelineHistoryRequests() {
    return historyRequests.get();
  }

  /** Ends all sessions, and answers this many logins as Neon's proxy does while a compute wakes. */
  public void suspend(int logins) {
    sleepyLogins.set(logins);
    proxy.cut();
  }

  public boolean isAwake() {
    return sleepyLogins.get() <= 0;
  }

  private void relay(InputStream client, OutputStream server, OutputStream back)
      throws IOException {
    var in = new DataInputStream(new BufferedInputStream(client));
    byte[] first = body(in);
    for (; first.length == NEGOTIATION_BYTES; first = body(in)) {
      server.write(message("", first));
    }
    if (sleepyLogins.getAndDecrement() > 0) {
      back.write(
          message("E", "SERROR\0CXX000\0MCouldn't connect to compute node\0\0".getBytes(UTF_8)));
      return;
    }
    server.write(message("", first));
    for (int type; (type = in.read()) >= 0; ) {
      byte[] body = body(in);
      if (type == 'Q' && new String(body, UTF_8).startsWith("TIMELINE_HISTORY")) {
        historyRequests.incrementAndGet();
        body = refusesHistory ? REFUSAL.getBytes(UTF_8) : body;
      }
      server.write(message(Character.toString(type), body));
    }
  }

  private static byte[] body(DataInputStream in) throws IOException {
    byte[] body = new byte[in.readInt() - Integer.BYTES];
    in.readFully(body);
    return body;
  }

  private static byte[] message(String type, byte[] body) {
    int length = Integer.BYTES + body.length;
    return ByteBuffer.allocate(type.length() + length)
        .put(type.getBytes(UTF_8))
        .putInt(length)
        .put(body)
        .array();
  }

  @Override
  public void close() {
    proxy.close();
  }
}
