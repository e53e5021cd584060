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
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Requests to one server. No fixed timeout suits both a lost connection and an ALTER that takes an
 * hour, and a socket's timeout does not cover writes. So a watchdog asks the server about each
 * overdue request, and ends those that it does not know.
 */
final class ServerConnection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ServerConnection.class);
  private static final Pattern TAB = Pattern.compile("\t");

  private final ServerAddress address;
  private final Client client;
  private final int timeout;
  private final boolean compresses;
  private final Set<String> inFlight = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService watchdog =
      DaemonThreads.scheduler("walhouse-sink-watchdog", 1);

  ServerConnection(ServerAddress address, SinkConfig config) {
    this.address = address;
    timeout = config.timeoutMillis();
    compresses = config.compresses(address);
    client = JdbcDriver.connect(address, config);
  }

  List<List<String>> query(String sql, Map<String, ?> parameters) {
    String id = UUID.randomUUID().toString();
    String subject = "a " + sql.strip().split("\\s", 2)[0] + " statement";
    return watched(id, subject, false, () -> read(sql, parameters, querySettings().setQueryId(id)));
  }

  void stream(String sql, ClickHouseClient.Reader reader) {
    String id = UUID.randomUUID().toString();
    QuerySettings settings =
        new QuerySettings()
            .setFormat(ClickHouseFormat.RowBinary)
            .serverSetting("max_query_size", String.valueOf(64 << 20))
            .setQueryId(id);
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

  void insert(InsertRequest insert) {
    InsertSettings settings =
        new InsertSettings()
            .setQueryId(insert.id())
            .setDeduplicationToken(insert.id())
            .compressClientRequest(compresses)
            .serverSetting("async_insert", "0")
            .serverSetting("insert_deduplicate", "1")
            .serverSetting("insert_allow_materialized_columns", "1")
            .serverSetting("distributed_foreground_insert", "1")
            .serverSetting("max_partitions_per_insert_block", "0")
            .serverSetting("input_format_native_allow_types_conversion", "1")
            .serverSetting("input_format_skip_unknown_fields", "0");
    insert.settings().forEach(settings::serverSetting);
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

  boolean isRunning(String id) {
    QuerySettings settings = querySettings();
    settings.setNetworkTimeout(Math.min(timeout, 5000), ChronoUnit.MILLIS);
    String sql = "SELECT 1 FROM system.processes WHERE query_id = {id:String}";
    return !classified("a query", false, () -> read(sql, Map.of("id", id), settings)).isEmpty();
  }

  private static QuerySettings querySettings() {
    return new QuerySettings()
        .setFormat(ClickHouseFormat.TabSeparated)
        .waitEndOfQuery(true)
        .serverSetting("max_query_size", String.valueOf(64 << 20))
        .serverSetting("async_insert", "0")
        .serverSetting("distributed_foreground_insert", "1")
        .serverSetting("max_partitions_per_insert_block", "0")
        .serverSetting("insert_allow_materialized_columns", "1")
        .serverSetting("mutations_sync", "2")
        .serverSetting("lightweight_deletes_sync", "2")
        .serverSetting("allow_nondeterministic_mutations", "1")
        .serverSetting("allow_suspicious_low_cardinality_types", "1");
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
    Future<?> watch =
        watchdog.scheduleWithFixedDelay(() -> check(id, subject), timeout, timeout, MILLISECONDS);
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

  private void check(String id, String subject) {
    try {
      if (isRunning(id)) {
        LOG.info("ClickHouse at {} is still working on {} (query {})", address, subject, id);
      } else {
        client.cancelTransportRequest(id);
      }
    } catch (ServerUnavailableException | RequestRefusedException e) {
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
