package io.walhouse.bench;

import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import java.util.List;

/** Walhouse's source and sink in a Connect worker, with the ready connector JSON. */
final class KafkaPipeline implements Pipeline {
  private static final String SINK = "sink";

  private final Arena arena;
  private final KafkaCluster cluster;

  KafkaPipeline(Arena arena) {
    this.arena = arena;
    cluster =
        new KafkaCluster(
            arena,
            arena.work().jarFlags(),
            ConnectWorker.archive("connect-source"),
            ConnectWorker.archive("connect-sink"));
  }

  @Override
  public void prepare() {
    cluster.createSource(ConnectorConfigs.source("postgres-source", arena.source()));
    cluster.rest().put(SINK, ConnectorConfigs.sink(arena.source(), arena.target()));
    cluster.stopSource(copies());
  }

  @Override
  public List<Long> standBy() {
    return cluster.processes();
  }

  @Override
  public Run launch() {
    return cluster.resumeSource(KafkaCluster.SOURCE, SINK);
  }

  @Override
  public List<Copy> copies() {
    return arena.tables().stream().flatMap(Mapping.NONE::copies).toList();
  }

  @Override
  public void close() {
    cluster.close();
  }
}
