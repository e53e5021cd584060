package io.walhouse.bench.nats;

import io.nats.client.Connection;
import io.nats.client.JetStreamManagement;
import io.nats.client.Nats;
import io.nats.client.api.StreamConfiguration;
import io.walhouse.bench.trial.Measurement;
import io.walhouse.testkit.ChildProcess;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.Jvm;
import io.walhouse.testkit.NatsServer;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.ProcessUsage;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Times one subscriber on new servers, and checks every payload that it has stored. */
final class NatsTrial {
  private static final String STREAM = "EVENTS";
  private static final int LEAD = 300_000;
  private static final String TABLE =
      """
      CREATE TABLE messages (Id String, ClientId String, Subject String, CreateDateTime DateTime, Content String)
      ENGINE = MergeTree PARTITION BY toStartOfWeek(CreateDateTime) ORDER BY (Subject, CreateDateTime)""";
  private static final String YAML =
      """
      http: {listen_addr: "127.0.0.1:%d"}
      clickhouse: {host: %s, port: %d, db: %s, user: %s, password: "%s"}
      nats: {server: "%s", client_name: bench}
      subjects: [{name: "%s", table_name: messages}]
      """;

  enum Load {
    /** Live traffic from a publisher that stays a fixed number of messages ahead. */
    CORE,
    /** A backlog in a stream on disk, each message of which is acknowledged. */
    JETSTREAM
  }

  enum Subscriber {
    WALHOUSE("Walhouse"),
    PLAIN("Plain subscriber"),
    DISCARD("Messages discarded");

    final String title;

    Subscriber(String title) {
      this.title = title;
    }
  }

  private final Subscriber subscriber;
  private final Load load;
  private final long size;
  private final NatsServer nats;
  private final ClickHouseDatabase target;

  private NatsTrial(
      Subscriber subscriber, Load load, long size, NatsServer nats, ClickHouseDatabase target) {
    this.subscriber = subscriber;
    this.load = load;
    this.size = size;
    this.nats = nats;
    this.target = target;
  }

  static Measurement run(Subscriber subscriber, Load load, long size, List<String> jarFlags) {
    return Unchecked.get(
        () -> {
          try (var nats = NatsServer.start();
              var clickHouse = ClickHouseServer.start();
              var publisher = new NatsPublisher(nats.port());
              var scratch = new ScratchDirectory("bench")) {
            var trial = new NatsTrial(subscriber, load, size, nats, clickHouse.createDatabase());
            trial.setUp(publisher);
            try (ChildProcess process = trial.launch(scratch, jarFlags)) {
              return trial.measure(process, publisher);
            }
          }
        });
  }

  private void setUp(NatsPublisher publisher) throws Exception {
    target.execute(TABLE);
    if (load == Load.JETSTREAM) {
      try (Connection connection = Nats.connect(nats.url())) {
        JetStreamManagement api = connection.jetStreamManagement();
        api.addStream(
            StreamConfiguration.builder().name(STREAM).subjects(NatsPublisher.SUBJECTS).build());
        for (long sent = 0; sent < size; ) {
          sent = Math.min(sent + LEAD / 3, size);
          publisher.publishUpTo(sent);
          Waits.await("the stream")
              .until(
                  () -> api.getStreamInfo(STREAM).getStreamState().getMsgCount(),
                  Long.valueOf(sent)::equals);
        }
      }
    }
  }

  private ChildProcess launch(ScratchDirectory scratch, List<String> jarFlags) {
    ClickHouseServer server = target.server();
    if (subscriber == Subscriber.WALHOUSE) {
      String yaml =
          YAML.formatted(
              Ports.free(),
              server.host(),
              server.port(),
              target.name(),
              server.user(),
              server.password(),
              nats.url(),
              NatsPublisher.SUBJECTS);
      return WalhouseProcess.start(
          null,
          Map.of(),
          jarFlags,
          "nats",
          "--config",
          scratch.write("nats.yaml", yaml).toString());
    }
    String insert =
        "http://%s:%d/?user=%s&password=%s&database=%s&async_insert=0&query=INSERT+INTO+messages+FORMAT+JSONEachRow"
            .formatted(
                server.host(), server.port(), server.user(), server.password(), target.name());
    return new ChildProcess(
        new ProcessBuilder(
            Jvm.command(
                List.of(
                    "-Xmx1g",
                    "-cp",
                    System.getProperty("java.class.path"),
                    NatsSubscriberMain.class.getName()),
                nats.url(),
                load == Load.JETSTREAM ? STREAM : "",
                Long.toString(size),
                subscriber == Subscriber.PLAIN ? insert : "")));
  }

  /** Times from the moment of the subscription, when the JVM has started but is not yet warm. */
  private Measurement measure(ChildProcess process, NatsPublisher publisher) {
    process.awaitOutput(NatsSubscriberMain.READY);
    long[] pids = {process.pid(), target.server().pid(), nats.pid()};
    double[] before = cpuPerMessage(pids);
    long start = System.nanoTime();
    Waits.await("the last message")
        .atMost(Duration.ofHours(1))
        .failFast(process::assertAlive)
        .until(
            () -> {
              long done = progress(process);
              publisher.publishUpTo(Math.min(done + LEAD, size));
              return done >= size;
            });
    double rate = (double) size * 1e9 / (double) (System.nanoTime() - start);
    double[] after = cpuPerMessage(pids);
    var cpu = new Measurement.Cpu(after[0] - before[0], after[1] - before[1], after[2] - before[2]);
    double memory = (double) process.peakRss() / (1 << 20);
    process.terminate();
    if (subscriber != Subscriber.DISCARD) {
      verify();
    }
    return new Measurement(Double.NaN, rate, Double.NaN, cpu, memory, Double.NaN);
  }

  private double[] cpuPerMessage(long[] pids) {
    return LongStream.of(pids)
        .mapToDouble(pid -> (double) ProcessUsage.cpuTime(pid).toNanos() / 1e3 / (double) size)
        .toArray();
  }

  private long progress(ChildProcess process) {
    if (subscriber != Subscriber.DISCARD) {
      return target.number("SELECT count() FROM messages");
    }
    return process
        .output()
        .lines()
        .filter(line -> line.matches(NatsSubscriberMain.PROGRESS + "\\d+"))
        .mapToLong(line -> Long.parseLong(line.substring(NatsSubscriberMain.PROGRESS.length())))
        .max()
        .orElse(0);
  }

  private void verify() {
    var stored =
        target.query(
            "SELECT count(), uniqExact(sipHash64(Id)), sum(sipHash64(Subject, Content)) FROM messages");
    var published =
        target.query(
            "SELECT count(), count(), sum(sipHash64(concat('events.', toString(number %% 10)), %s)) FROM numbers(%d)"
                .formatted(NatsPublisher.PAYLOAD_SQL, size));
    if (!stored.equals(published)) {
      throw new IllegalStateException(
          subscriber.title + " stored " + stored + ", not " + published);
    }
  }
}
