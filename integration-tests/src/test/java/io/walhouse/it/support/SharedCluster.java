package io.walhouse.it.support;

import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.KafkaBroker;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** The broker and the worker that all tests share. They start when a test first needs them. */
public final class SharedCluster {
  /** The first release of Connect that can stop a connector and edit its offsets. */
  public static final String OLDEST_CONNECT = "3.6.2";

  /** The release in the archive of the module {@code debezium-plugin}. The pom passes it. */
  public static final String SHIPPED_DEBEZIUM = System.getProperty("debezium.version");

  /**
   * The shared worker has this lower release, which any plugin that Walhouse leaked would outrank.
   */
  public static final String STOCK_DEBEZIUM = "3.4.3.Final";

  /** Worker settings that shorten the waits of a test. */
  public static final Map<String, String> QUICK =
      Map.of(
          "offset.flush.interval.ms",
          "250",
          "consumer.fetch.max.wait.ms",
          "100",
          "plugin.discovery",
          RecordFormat.AVRO ? "hybrid_warn" : "service_load");

  public static final KafkaBroker BROKER = KafkaBroker.start();

  private SharedCluster() {}

  private static final class Shared {
    static final ConnectWorker WORKER =
        group(BROKER, ConnectWorker.stockDebezium(STOCK_DEBEZIUM)).withSettings(QUICK).start();
  }

  /** It has Walhouse's plugins and Debezium's own. */
  public static ConnectWorker worker() {
    return Shared.WORKER;
  }

  /** A new group with Walhouse's three archives, and these further plugins. */
  public static ConnectWorker.Group group(KafkaBroker broker, Path... others) {
    Stream<Path> ours =
        Stream.of("connect-source", "connect-sink", "transforms").map(ConnectWorker::archive);
    return ConnectWorker.group(
            broker,
            Stream.of(ours, RecordFormat.plugins(), Stream.of(others))
                .flatMap(paths -> paths)
                .toArray(Path[]::new))
        .withJvmFlags("-XX:TieredStopAtLevel=1");
  }
}
