package io.walhouse.testkit;

import java.io.DataInputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * A throwaway broker that creates topics on first use: a single Kafka node, or Redpanda in Docker.
 */
public final class KafkaBroker extends Server {
  private static final String CLUSTER_ID = "V2FsaG91c2VUZXN0a2l0IQ";
  private static final byte[] API_VERSIONS_REQUEST =
      HexFormat.of().parseHex("0000000a0012000000000001ffff");
  private static final Map<String, String> SINGLE_NODE =
      Map.ofEntries(
          Map.entry("process.roles", "broker,controller"),
          Map.entry("node.id", "1"),
          Map.entry("controller.listener.names", "CONTROLLER"),
          Map.entry("log.dirs", "data"),
          Map.entry("log.cleaner.dedupe.buffer.size", "8388608"),
          Map.entry("log.cleaner.backoff.ms", "500"),
          Map.entry("offsets.topic.num.partitions", "1"),
          Map.entry("offsets.topic.replication.factor", "1"),
          Map.entry("transaction.state.log.num.partitions", "1"),
          Map.entry("transaction.state.log.replication.factor", "1"),
          Map.entry("transaction.state.log.min.isr", "1"),
          Map.entry("group.initial.rebalance.delay.ms", "0"),
          // A killed broker can register again only when its session has expired.
          Map.entry("broker.session.timeout.ms", "4000"),
          Map.entry("broker.heartbeat.interval.ms", "250"));

  private KafkaBroker(ScratchDirectory directory, int port, Daemon daemon) {
    super(directory, port, daemon);
  }

  public static KafkaBroker start() {
    return start(Map.of(), "-XX:TieredStopAtLevel=1");
  }

  /** Redpanda has other settings, so a broker with settings is a local Kafka even with Docker. */
  public static KafkaBroker start(Map<String, String> settings, String... jvmFlags) {
    var directory = new ScratchDirectory("kafka");
    int port = Ports.free();
    Daemon daemon =
        Containers.AVAILABLE && settings.isEmpty()
            ? Containers.redpanda(port)
            : kafka(directory.path(), port, settings, List.of(jvmFlags));
    return started(new KafkaBroker(directory, port, daemon));
  }

  public String bootstrapServers() {
    return address(port());
  }

  @Override
  void probe() throws Exception {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), port())) {
      socket.setSoTimeout(1_000);
      socket.getOutputStream().write(API_VERSIONS_REQUEST);
      new DataInputStream(socket.getInputStream()).readInt();
    }
  }

  private static Daemon kafka(
      Path directory, int port, Map<String, String> settings, List<String> jvmFlags) {
    String controller = address(Ports.free());
    var all = new HashMap<>(SINGLE_NODE);
    all.put("listeners", "PLAINTEXT://" + address(port) + ",CONTROLLER://" + controller);
    all.put("controller.quorum.voters", "1@" + controller);
    all.putAll(settings);
    String config = "server.properties";
    KafkaInstallation.write(directory.resolve(config), all);

    var kafka = new KafkaInstallation("kafka_2.13", KafkaInstallation.RELEASE);
    List<String> format =
        kafka.command(
            directory,
            List.of("-XX:TieredStopAtLevel=1"),
            "kafka.tools.StorageTool",
            "format",
            "-t",
            CLUSTER_ID,
            "-c",
            config);
    Shell.run(directory, "\"$@\"", format.toArray(String[]::new));
    return new LocalDaemon(directory, kafka.command(directory, jvmFlags, "kafka.Kafka", config));
  }

  private static String address(int port) {
    return Ports.HOST + ":" + port;
  }
}
