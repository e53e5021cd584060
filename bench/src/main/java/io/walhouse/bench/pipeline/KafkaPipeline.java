package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.MapperVariant;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.ConnectorConfigs;
import java.util.List;

/** Walhouse's source and sink in a Connect worker, with the ready connector JSON. */
final class KafkaPipeline implements MeasuredPipeline {
  private static final String SINK = "sink";

  private final TrialDatabases databases;
  private final KafkaCluster cluster;

  KafkaPipeline(TrialDatabases databases) {
    this.databases = databases;
    cluster =
        new KafkaCluster(
            databases,
            databases.workload().jarFlags(),
            ConnectWorker.archive("connect-source"),
            ConnectWorker.archive("connect-sink"));
  }

  @Override
  public void prepare() {
    cluster.createSource(ConnectorConfigs.source("postgres-source", databases.source()));
    cluster.rest().put(SINK, ConnectorConfigs.sink(databases.source(), databases.target()));
    cluster.stopSource(expectedTables());
  }

  @Override
  public List<Long> startBeforeTiming() {
    return cluster.processes();
  }

  @Override
  public RunningPipeline launch() {
    return cluster.resumeSource(KafkaCluster.SOURCE, SINK);
  }

  @Override
  public List<ExpectedTable> expectedTables() {
    return databases.tables().stream().flatMap(MapperVariant.NONE::expectedTables).toList();
  }

  @Override
  public void close() {
    cluster.close();
  }
}
