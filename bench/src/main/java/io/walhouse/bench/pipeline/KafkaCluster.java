package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.bench.workload.WritePattern;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.KafkaBroker;
import io.walhouse.testkit.Waits;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A broker and a Connect worker whose one source is stopped while the backlog is written. */
final class KafkaCluster implements AutoCloseable {
  static final String SOURCE = "source";

  /** Connect's own value, in place of the one that keeps tests short. */
  private static final Map<String, String> WORKER_DEFAULTS =
      Map.of("offset.flush.interval.ms", "60000");

  private final TrialDatabases databases;
  private final KafkaBroker broker = KafkaBroker.start(Map.of());
  private final ConnectWorker worker;

  KafkaCluster(TrialDatabases databases, List<String> workerFlags, Path... plugins) {
    this.databases = databases;
    var flags = new ArrayList<>(List.of("-Xms1g", "-Xmx1g"));
    flags.addAll(workerFlags);
    worker =
        ConnectWorker.group(broker, plugins)
            .withSettings(WORKER_DEFAULTS)
            .withJvmFlags(flags.toArray(String[]::new))
            .start();
  }

  String bootstrapServers() {
    return broker.bootstrapServers();
  }

  List<Long> processes() {
    return List.of(worker.pid(), broker.pid());
  }

  ConnectRest rest() {
    return worker.rest();
  }

  /** Returns once it is streaming. */
  void createSource(Map<String, String> settings) {
    rest().put(SOURCE, settings);
    rest().awaitRunning(SOURCE);
    String streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'";
    Waits.await("the source streaming").until(() -> databases.source().number(streaming) > 0);
  }

  /** Leaves the tables empty. Warm JVMs stand for a cluster that has been in service. */
  void stopSource(List<ExpectedTable> tables) {
    if (databases.workload().warm()) {
      WritePattern.BULK.write(databases.source(), databases.workload().size() / 10);
      awaitEqual(tables);
      tables.forEach(expected -> databases.source().execute("DELETE FROM " + expected.source()));
    }
    awaitEqual(tables);
    rest().stop(SOURCE);
  }

  private void awaitEqual(List<ExpectedTable> tables) {
    tables.forEach(expected -> expected.comparison(databases).awaitEqual());
  }

  RunningPipeline resumeSource(String... connectors) {
    rest().resume(SOURCE);
    return new RunningPipeline() {
      private long nextCheck = System.nanoTime();

      /**
       * Asks the worker only every two seconds, because answering adds to its measured CPU time.
       */
      @Override
      public void check() {
        if (System.nanoTime() - nextCheck > 0) {
          nextCheck = System.nanoTime() + 2_000_000_000L;
          List.of(connectors).forEach(rest()::assertHealthy);
        }
      }

      @Override
      public List<Long> processes() {
        return KafkaCluster.this.processes();
      }
    };
  }

  @Override
  public void close() {
    try (broker) {
      worker.close();
    }
  }
}
