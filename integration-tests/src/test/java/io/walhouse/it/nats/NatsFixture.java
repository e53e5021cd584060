package io.walhouse.it.nats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.StreamConfiguration;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A NATS server with a client, a database behind a proxy, and {@code walhouse nats} between. */
final class NatsFixture implements AutoCloseable {
  static final String LOGIN = "authorization { user: bridge, password: \"pass-word\" }";
  static final String TABLE =
      """
      CREATE TABLE %s (Id String, ClientId String, Subject String, CreateDateTime DateTime, Content String)
      ENGINE = MergeTree PARTITION BY toStartOfWeek(CreateDateTime) ORDER BY (Subject, CreateDateTime)
      TTL CreateDateTime + toIntervalMonth(1)""";

  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final String YAML =
      """
      ## Every key that NatsToCh knows, and one that it does not.
      debug: true
      http:
        listen_addr: ":%d"
      clickhouse:
        host: localhost
        port: %d
        db: %s
        user: %s
        password: %s
        conn_max_lifetime: 4s
        max_open_conns: 10
        MaxIdleConns: 10
      nats:
        client_name: the_client
        server: %s
        max_reconnect: -1
        reconnect_wait: 10
        connect_timeout: 10
        max_wait: 10
        user: bridge
        password: pass-word
      """;

  final NatsServer nats;
  final ClickHouseDatabase target;
  final TcpProxy proxy;
  final Connection client;
  final ScratchDirectory scratch = new ScratchDirectory("bridge");
  private final List<WalhouseProcess> processes = new ArrayList<>();
  private int httpPort;

  NatsFixture(NatsServer nats, ClickHouseServer clickHouse) {
    this.nats = nats;
    target = clickHouse.createDatabase();
    proxy = TcpProxy.to(clickHouse.port());
    Options options =
        Options.builder()
            .server(nats.url())
            .userInfo("bridge", "pass-word")
            .connectionTimeout(Waits.PATIENCE)
            .reconnectWait(Duration.ofMillis(50))
            .maxReconnects(-1)
            .build();
    client = Unchecked.get(() -> Nats.connect(options));
  }

  /** The text continues the section {@code nats}. Returns once the jar has subscribed. */
  WalhouseProcess start(String yaml) {
    httpPort = Ports.free();
    ClickHouseServer server = target.server();
    scratch.write(
        "nats.yaml",
        YAML.formatted(
                httpPort, proxy.port(), target.name(), server.user(), server.password(), nats.url())
            + yaml);
    var process =
        WalhouseProcess.start(
            scratch.path(),
            Map.of(),
            List.of("-XX:TieredStopAtLevel=1"),
            "nats",
            "--config",
            "nats.yaml");
    processes.add(process);
    process.awaitOutput("Subscribed to NATS");
    return process;
  }

  void addStream(String name, String subject) throws Exception {
    client
        .jetStreamManagement()
        .addStream(StreamConfiguration.builder().name(name).subjects(subject).build());
  }

  ConsumerInfo consumer(String stream) throws Exception {
    return client.jetStreamManagement().getConsumers(stream).get(0);
  }

  void awaitAcknowledged(String stream) {
    Waits.await("the acknowledgements")
        .failFast(this::assertAlive)
        .ignoreExceptions()
        .until(() -> consumer(stream), info -> info.getNumPending() + info.getNumAckPending() == 0);
  }

  /** Texts that sort as their numbers do. */
  static List<String> numbers(int from, int to) {
    return IntStream.range(from, to).mapToObj("%0100d"::formatted).toList();
  }

  void publish(String subject, List<String> payloads) throws Exception {
    payloads.forEach(payload -> client.publish(subject, payload.getBytes(UTF_8)));
    client.flush(Waits.PATIENCE);
  }

  /** Returns once a stream has stored them. */
  void store(String subject, List<String> payloads) throws Exception {
    publish(subject, payloads.subList(0, payloads.size() - 1));
    client
        .request(subject, payloads.get(payloads.size() - 1).getBytes(UTF_8), Waits.PATIENCE)
        .getData();
  }

  List<String> column(String sql) {
    return target.query(sql).stream().map(row -> row.get(0)).toList();
  }

  List<String> contents(String from) {
    return column("SELECT Content FROM " + from + " ORDER BY Content");
  }

  void awaitCount(String from, long count) {
    Waits.await(count + " rows in " + from)
        .failFast(this::assertAlive)
        .ignoreExceptionsInstanceOf(IllegalStateException.class)
        .until(() -> target.number("SELECT count() FROM " + from) >= count);
  }

  HttpResponse<String> get(String path) {
    var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + httpPort + path)).build();
    return Unchecked.get(() -> HTTP.send(request, HttpResponse.BodyHandlers.ofString()));
  }

  /** The value of a series of the latest process, or -1. */
  long metric(String series) {
    return get("/metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToLong(line -> (long) Double.parseDouble(line.substring(series.length())))
        .findFirst()
        .orElse(-1);
  }

  void awaitMetric(String series, long value) {
    Waits.await(series)
        .failFast(this::assertAlive)
        .until(() -> metric(series), now -> now == value);
  }

  private void assertAlive() {
    processes.stream().reduce((earlier, later) -> later).ifPresent(WalhouseProcess::assertAlive);
  }

  @Override
  public void close() {
    processes.forEach(WalhouseProcess::close);
    Unchecked.run(client::close);
    proxy.close();
    nats.close();
    target.close();
    scratch.close();
  }
}
