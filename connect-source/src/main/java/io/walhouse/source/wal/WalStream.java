package io.walhouse.source.wal;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowTooLargeException;
import io.walhouse.source.postgres.SessionFactory;
import io.walhouse.source.postgres.WalGapException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;
import org.postgresql.replication.fluent.logical.ChainedLogicalStreamBuilder;

/**
 * The replication connection. One thread reads; another may {@link #report} and {@link #close}, so
 * the server keeps hearing from us while a slow sink holds the reader up.
 */
public final class WalStream implements AutoCloseable {
  private static final int STATUS_SECONDS = 10;

  private final PostgresSession session;
  private final PacedSocket socket;
  private @Nullable PGReplicationStream stream;
  private boolean drained;

  private WalStream(PostgresSession session, PacedSocket socket) {
    this.session = session;
    this.socket = socket;
  }

  public static WalStream connect(SessionFactory sessions) {
    PostgresSession session;
    PacedSocket socket;
    try {
      session =
          PostgresSession.open(
              sessions,
              Map.of(
                  "replication",
                  "database",
                  "preferQueryMode",
                  "simple",
                  "socketTimeout",
                  "60",
                  "allowEncodingChanges",
                  "true",
                  "socketFactory",
                  PacedSocketFactory.class.getName()));
    } finally {
      socket = PacedSocketFactory.take();
    }
    return new WalStream(session, requireNonNull(socket));
  }

  /** A stream that connects on a thread of its own, since that takes six round trips or more. */
  public static final class Connecting {
    private final CompletableFuture<WalStream> stream;

    public Connecting(SessionFactory sessions) {
      stream =
          CompletableFuture.supplyAsync(
              () -> connect(sessions),
              work -> DaemonThreads.named("walhouse-connect").newThread(work).start());
    }

    /** Throws as {@link #connect} does. */
    public WalStream get() {
      try {
        return stream.join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof RuntimeException cause ? cause : e;
      }
    }

    /** Closes the stream, now or once it is connected. */
    public void abandon() {
      var unused = stream.thenAccept(WalStream::close);
    }
  }

  /** Call before {@link #start}. */
  public ServerTimeline timeline() {
    return session
        .first(
            "IDENTIFY_SYSTEM",
            row -> new ServerTimeline(row.getString(1), row.getInt(2), Lsn.parse(row.getString(3))))
        .orElseThrow();
  }

  /**
   * The history file of a timeline after the first. Empty if the server refuses to send it, as
   * Azure does. Call before {@link #start}.
   */
  Optional<String> timelineHistory(int timeline) {
    try {
      return session.first("TIMELINE_HISTORY " + timeline, row -> row.getString(2));
    } catch (PostgresException e) {
      if (e.isTransient()) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** The process id of the WAL sender. */
  public int pid() {
    return session.pid();
  }

  /**
   * Takes the slot and streams the transactions that commit at or after {@code lsn}. Those that
   * hold only a marker are sure to come only with {@code markers}.
   */
  public synchronized void start(String slot, String publication, long lsn, boolean markers) {
    ChainedLogicalStreamBuilder options =
        session
            .driver()
            .getReplicationAPI()
            .replicationStream()
            .logical()
            .withSlotName(PostgresSql.name(slot))
            .withSlotOption("proto_version", 1)
            .withSlotOption("publication_names", PostgresSql.name(publication).replace("'", "''"))
            .withStartPosition(LogSequenceNumber.valueOf(lsn))
            .withStatusInterval(STATUS_SECONDS, TimeUnit.SECONDS)
            .withAutomaticFlush(false);
    // Older servers send empty transactions anyway.
    if (markers && session.version() >= 15) {
      options.withSlotOption("messages", true);
    }
    Transcoder.rawEncoding(session, publication)
        .ifPresent(
            encoding -> session.execute("SET client_encoding = " + PostgresSql.literal(encoding)));
    session.filterInput(input -> new LargeRowFilter(input, RowTooLargeException.MAX_BYTES));
    stream = PostgresSession.call(options::start);
  }

  /** The next message, or null if none has arrived. */
  public synchronized @Nullable ByteBuffer next() {
    try {
      if (drained && !socket.hasBytes()) {
        return null;
      }
      ByteBuffer message = stream().readPending();
      drained = message == null;
      if (drained && stream().isClosed()) {
        throw new EOFException("The server ended the stream");
      }
      return message;
    } catch (SQLException e) {
      PostgresException failure = new PostgresException(e);
      throw failure.isUndefinedObject()
          ? new WalGapException("the publication did not exist when some were made")
          : failure;
    } catch (IOException e) {
      throw PostgresException.broken(e);
    }
  }

  /** Waits up to {@code millis} for the next message, after {@link #next} found none. */
  public void await(int millis) {
    try {
      socket.await(millis);
    } catch (IOException e) {
      throw PostgresException.broken(e);
    }
  }

  /** Between transactions, every commit before this position has been delivered. */
  public long received() {
    return stream().getLastReceiveLSN().asLong();
  }

  /** Answers the server, and lets it recycle the WAL before {@code stored}. */
  public synchronized void report(long stored) {
    if (stream == null) {
      return;
    }
    LogSequenceNumber lsn = LogSequenceNumber.valueOf(stored);
    stream().setFlushedLSN(lsn);
    stream().setAppliedLSN(lsn);
    try {
      stream().forceUpdateStatus();
    } catch (SQLException e) {
      throw new PostgresException(e);
    }
  }

  @Override
  public void close() {
    session.abort();
  }

  private PGReplicationStream stream() {
    return requireNonNull(stream, "Not started");
  }
}
