package io.walhouse.sink.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.clickhouse.client.api.ClickHouseException;
import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.sink.config.ServerAddress;
import io.walhouse.sink.config.SinkConfig;
import java.io.IOException;
import java.io.InputStream;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Requests to one address. No fixed timeout suits both a lost connection and an ALTER that takes an
 * hour, and a socket's timeout does not cover writes. So a watchdog asks the server about each
 * overdue request, and ends those that it does not know.
 */
final class ServerConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ServerConnection.class);
  private static final Pattern TAB = Pattern.compile("\t");

  /** How many timeouts a request gets while nobody can tell whether it still runs. */
  private static final int UNKNOWN_TIMEOUTS = 20;

  private final ServerAddress address;
  private final Supplier<RunningQueries> running;
  private final Client client;
  private final int timeout;
  private final boolean compresses;
  private final Set<String> inFlight = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService watchdog =
      DaemonThreads.scheduler("walhouse-sink-watchdog", 1);

  ServerConnection(ServerAddress address, SinkConfig config, Supplier<RunningQueries> running) {
    this.running = running;
    this.address = address;
    timeout = config.timeoutMillis();
    compresses = config.compresses(address);
    client = JdbcDriver.connect(address, config);
  }

  /** With the settings of the user's profile. */
  List<List<String>> query(String sql) {
    return query(sql, Map.of(), Map.of());
  }

  List<List<String>> query(String sql, Map<String, ?> parameters, Map<String, String> forServer) {
    QuerySettings settings = textSettings();
    forServer.forEach(settings::serverSetting);
    return watchedQuery(sql, parameters, settings);
  }

  /** The next request then needs a new connection, which a balancer may give to another server. */
  List<List<String>> queryAndDisconnect(String sql) {
    return watchedQuery(sql, Map.of(), textSettings().httpHeader("Connection", "close"));
  }

  /** A query that has a short timeout in place of the watchdog. */
  List<List<String>> probe(String sql) {
    QuerySettings settings = textSettings();
    settings.setNetworkTimeout(Math.min(timeout, 5000), ChronoUnit.MILLIS);
    return classified("a query", false, () -> read(sql, Map.of(), settings));
  }

  private List<List<String>> watchedQuery(
      String sql, Map<String, ?> parameters, QuerySettings settings) {
    String id = UUID.randomUUID().toString();
    String subject = "a " + ClickHouseSql.verb(sql) + " statement";
    return watched(id, subject, false, () -> read(sql, parameters, settings.setQueryId(id)));
  }

  void stream(String sql, Map<String, String> forServer, ClickHouseClient.Reader reader) {
    String id = UUID.randomUUID().toString();
    QuerySettings settings =
        new QuerySettings().setFormat(ClickHouseFormat.RowBinary).setQueryId(id);
    forServer.forEach(settings::serverSetting);
    watched(
        id,
        "a SELECT statement",
        false,
        () -> {
          try (InputStream answer = client.query(sql, Map.of(), settings).join().getInputStream()) {
            reader.read(answer);
            return id;
          }
        });
  }

  void insert(InsertRequest insert, Map<String, String> forServer) {
    InsertSettings settings =
        new InsertSettings()
            .setQueryId(insert.id())
            .setDeduplicationToken(insert.id())
            .compressClientRequest(compresses);
    forServer.forEach(settings::serverSetting);
    List<String> columns = insert.columns().stream().map(ClickHouseSql::quote).toList();
    watched(
        insert.id(),
        "an insert into " + insert.table(),
        true,
        () -> {
          client
              .insert(
                  insert.table(),
                  columns,
                  insert.body()::writeTo,
                  ClickHouseFormat.valueOf(insert.format()),
                  settings)
              .join()
              .close();
          return insert;
        });
  }

  private static QuerySettings textSettings() {
    return new QuerySettings().setFormat(ClickHouseFormat.TabSeparated).waitEndOfQuery(true);
  }

  private List<List<String>> read(String sql, Map<String, ?> parameters, QuerySettings settings)
      throws IOException {
    Map<String, Object> texts = new HashMap<>();
    parameters.forEach((name, value) -> texts.put(name, String.valueOf(value)));
    try (InputStream answer = client.query(sql, texts, settings).join().getInputStream()) {
      return new String(answer.readAllBytes(), UTF_8)
          .lines()
          .map(
              line ->
                  Arrays.stream(TAB.split(line, -1))
                      .map(field -> field.equals("\\N") ? null : ClickHouseSql.unescape(field))
                      .toList())
          .toList();
    }
  }

  private interface Request<T> {
    T send() throws IOException;
  }

  private <T> T watched(String id, String subject, boolean withRows, Request<T> request) {
    AtomicInteger unknown = new AtomicInteger();
    Future<?> watch =
        watchdog.scheduleWithFixedDelay(
            () -> check(id, subject, unknown), timeout, timeout, MILLISECONDS);
    inFlight.add(id);
    try {
      return classified(subject, withRows, request);
    } finally {
      inFlight.remove(id);
      watch.cancel(false);
    }
  }

  private <T> T classified(String subject, boolean withRows, Request<T> request) {
    try {
      return request.send();
    } catch (IOException | ClickHouseException | CompletionException e) {
      throw ErrorClassifier.classify(address, subject, withRows, e);
    }
  }

  private void check(String id, String subject, AtomicInteger unknown) {
    RunningQueries.Status status = running.get().status(this, id);
    if (status == RunningQueries.Status.RUNNING) {
      unknown.set(0);
      LOG.info("ClickHouse at {} is still working on {} (query {})", address, subject, id);
    } else if (status == RunningQueries.Status.GONE
        || unknown.incrementAndGet() >= UNKNOWN_TIMEOUTS) {
      client.cancelTransportRequest(id);
    }
  }

  @Override
  public void close() {
    watchdog.shutdownNow();
    inFlight.forEach(client::cancelTransportRequest);
    client.close();
  }
}
