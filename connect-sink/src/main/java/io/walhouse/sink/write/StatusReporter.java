package io.walhouse.sink.write;

import static java.util.Comparator.comparing;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.contract.TableOrigin;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.host.BackfillRequests;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.sink.table.DestinationListener;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the operator what happens: in the log, in the status, and by asking for backfills. */
final class StatusReporter implements DestinationListener {
  private static final Logger LOG = LoggerFactory.getLogger(StatusReporter.class);
  private static final int WARNINGS_KEPT = 50;
  private static final int SCHEMA_CHANGES_KEPT = 1000;
  private static final int SQL_LOGGED = 300;
  private static final int SQL_KEPT = 4000;
  private static final long WARNING_INTERVAL_MILLIS = 30_000;

  private final @Nullable BackfillRequests backfills;
  private final Queue<TableName> wantedBackfills = new ConcurrentLinkedQueue<>();
  private final Set<TableOrigin> incomplete = new HashSet<>();
  private final Deque<SinkStatus.Notice> warnings = new ArrayDeque<>();
  private final Deque<SinkStatus.Notice> schemaChanges = new ArrayDeque<>();
  private final Map<ClickHouseTableName, String> stalled = new LinkedHashMap<>();
  private long lastWarning = SenderPool.now() - WARNING_INTERVAL_MILLIS;
  private boolean warned;
  private final Map<ClickHouseTableName, WriteCounters> counters = new ConcurrentHashMap<>();
  private long retries;
  private long badRecords;
  private long omittedSchemaChanges;
  private boolean closed;

  StatusReporter(@Nullable BackfillRequests backfills) {
    this.backfills = backfills;
  }

  @Override
  public synchronized void changed(ClickHouseTableName target, DdlChange change) {
    LOG.info("{}", shortened(change.sql(), SQL_LOGGED));
    DdlChange kept = change.kind().of(change.summary(), shortened(change.sql(), SQL_KEPT));
    schemaChanges.add(
        new SinkStatus.Notice(
            System.currentTimeMillis(), target.toString(), change.summary(), kept));
    if (schemaChanges.size() > SCHEMA_CHANGES_KEPT) {
      schemaChanges.remove();
      omittedSchemaChanges++;
    }
  }

  private static String shortened(String sql, int length) {
    return sql.length() > length ? sql.substring(0, length) + "..." : sql;
  }

  @Override
  public synchronized void warn(ClickHouseTableName target, String text) {
    LOG.warn("{}: {}", target, text);
    warnings.add(new SinkStatus.Notice(System.currentTimeMillis(), target.toString(), text, null));
    if (warnings.size() > WARNINGS_KEPT) {
      warnings.remove();
    }
  }

  @Override
  public synchronized void begun(ClickHouseTableName target, TableOrigin source) {
    forget(source);
  }

  /** The table needs no backfill any more. */
  synchronized void forget(TableOrigin source) {
    incomplete.removeIf(other -> other.isSameTable(source));
  }

  @Override
  public synchronized void incomplete(
      ClickHouseTableName target, TableOrigin origin, boolean first) {
    String what =
        "%s has not received all changes of %s: the table is new or was recreated, or records were lost on the way."
            .formatted(target, origin.table());
    if (backfills != null) {
      wantedBackfills.add(origin.table());
      warn(target, what + " It will be backfilled.");
    } else {
      incomplete.add(origin);
      warn(target, what + " Looking for a later backfill of the table.");
    }
  }

  /** The tables that need a backfill, which this host cannot ask for. */
  synchronized List<TableOrigin> incomplete() {
    return List.copyOf(incomplete);
  }

  /** The replay of a backlog counts with its destination. */
  WriteCounters counters(ClickHouseTableName target) {
    return counters.computeIfAbsent(target, any -> new WriteCounters());
  }

  /** Does nothing under a host that cannot start a backfill. */
  void wantBackfill(TableName table) {
    if (backfills != null) {
      wantedBackfills.add(table);
    }
  }

  /** For the host's thread. */
  void requestBackfills() {
    while (backfills != null && !wantedBackfills.isEmpty()) {
      backfills.request(wantedBackfills.remove());
    }
  }

  synchronized void retrying(ClickHouseTableName target, ServerUnavailableException cause) {
    if (closed) {
      return;
    }
    retries++;
    stalled.put(target, String.valueOf(cause.getMessage()));
    if (SenderPool.now() - lastWarning >= WARNING_INTERVAL_MILLIS) {
      LOG.warn("{} Retrying until it works.", cause.getMessage());
      lastWarning = SenderPool.now();
      warned = true;
    }
  }

  synchronized void succeeded(ClickHouseTableName target) {
    if (stalled.remove(target) != null && stalled.isEmpty() && warned) {
      LOG.info("ClickHouse works again");
      warned = false;
    }
  }

  /** The requests that are cancelled from now on say nothing about the server. */
  synchronized void close() {
    closed = true;
  }

  synchronized boolean isStalled() {
    return !stalled.isEmpty();
  }

  synchronized void badRecord() {
    badRecords++;
  }

  synchronized SinkStatus status(
      List<SinkStatus.Written> written,
      long buffered,
      @Nullable Throwable failure,
      List<TableHold> holds) {
    SinkStatus.Trouble trouble = null;
    if (failure instanceof ActionableException problem) {
      trouble = new SinkStatus.Trouble(problem.what(), problem.fix(), false);
    } else if (failure != null) {
      trouble =
          new SinkStatus.Trouble(
              "The sink failed with " + failure.getClass().getName() + ".",
              "See the log, then restart.",
              false);
    } else if (!stalled.isEmpty()) {
      trouble =
          new SinkStatus.Trouble(
              stalled.values().iterator().next(),
              "Walhouse goes on by itself once ClickHouse takes writes again.",
              true);
    }
    List<SinkStatus.Notice> notices =
        Stream.concat(schemaChanges.stream(), warnings.stream())
            .sorted(comparing(SinkStatus.Notice::timeMillis))
            .toList();
    return new SinkStatus(
        written, buffered, retries, badRecords, trouble, notices, omittedSchemaChanges, holds);
  }
}
