package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.testkit.ScratchDirectory;
import io.walhouse.testkit.WalhouseProcess;
import java.util.List;
import java.util.Map;

/** The standalone jar with its default settings. */
public class WalhousePipeline implements MeasuredPipeline {
  final TrialDatabases databases;
  final Map<String, String> environment;
  private final ScratchDirectory directory = new ScratchDirectory("bench");

  public WalhousePipeline(TrialDatabases databases) {
    this(databases, Map.of());
  }

  /** {@code variables} replace those that lead straight to the databases. */
  public WalhousePipeline(TrialDatabases databases, Map<String, String> variables) {
    this.databases = databases;
    environment = WalhouseProcess.environment(databases.source(), databases.target());
    environment.putAll(databases.workload().mapper().install(directory));
    environment.putAll(variables);
  }

  @Override
  public void prepare() {
    if (!databases.workload().pattern().isBacklog()) {
      return;
    }
    try (var process = WalhouseProcess.start(directory.path(), environment, "run")) {
      process.awaitOutput(WalhouseProcess.STREAMING);
      awaitBackfills();
      if (process.terminate() != 0) {
        throw new IllegalStateException("Walhouse did not stop cleanly:\n" + process.output());
      }
    }
  }

  public void awaitBackfills() {
    try (var wait = WalhouseProcess.start(environment, "backfill", "--wait")) {
      if (wait.awaitExit(MeasuredPipeline.TIMEOUT) != 0) {
        throw new IllegalStateException("The backfills did not complete:\n" + wait.output());
      }
    }
  }

  public WalhouseProcess start(String... arguments) {
    return WalhouseProcess.start(
        directory.path(), environment, databases.workload().jarFlags(), arguments);
  }

  @Override
  public RunningPipeline launch() {
    return new RunningProcess(start("run"));
  }

  @Override
  public List<ExpectedTable> expectedTables() {
    return databases.tables().stream()
        .flatMap(databases.workload().mapper()::expectedTables)
        .toList();
  }

  @Override
  public void close() {
    directory.close();
  }
}
