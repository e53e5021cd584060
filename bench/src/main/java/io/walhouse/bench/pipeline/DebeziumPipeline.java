package io.walhouse.bench.pipeline;

import io.walhouse.bench.workload.ExpectedTable;
import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.testkit.ChildProcess;
import io.walhouse.testkit.Jvm;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Waits;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stock connector in {@link DebeziumMain}. It writes nowhere, so it shows the most that any
 * pipeline on that connector could do, and its result is checked by the number of events alone.
 */
final class DebeziumPipeline implements MeasuredPipeline, ProgressProbe {
  private final TrialDatabases databases;
  private @Nullable ChildProcess process;

  DebeziumPipeline(TrialDatabases databases) {
    this.databases = databases;
  }

  @Override
  public void prepare() {
    try (RunningPipeline running = launch()) {
      Waits.await("Debezium streaming")
          .until(
              () -> {
                running.check();
                return databases
                        .source()
                        .number(
                            "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'")
                    > 0;
              });
      running.finish();
    }
  }

  @Override
  public RunningPipeline launch() {
    PostgresServer server = databases.source().server();
    List<String> command =
        Jvm.command(
            List.of(
                "-Xmx1g",
                "-XX:+UseParallelGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                System.getProperty("java.class.path")),
            DebeziumMain.class.getName(),
            "database.hostname=" + server.host(),
            "database.port=" + server.port(),
            "database.user=" + server.user(),
            "database.password=" + server.password(),
            "database.dbname=" + databases.source().name());
    process = new ChildProcess(new ProcessBuilder(command));
    return new RunningProcess(process);
  }

  @Override
  public List<ExpectedTable> expectedTables() {
    return List.of();
  }

  @Override
  public ProgressProbe progressProbe(TrialDatabases any) {
    return this;
  }

  @Override
  public long progress() {
    return reported(DebeziumMain.PROGRESS);
  }

  @Override
  public boolean hasEnd() {
    return reported(DebeziumMain.END) > 0;
  }

  @Override
  public boolean isComplete() {
    return hasEnd();
  }

  @Override
  public void verify() {
    long events = reported(DebeziumMain.END);
    if (events != databases.workload().size() + 1) {
      throw new AssertionError(
          "Debezium gave %d events for %d changes"
              .formatted(events, databases.workload().size() + 1));
    }
  }

  private long reported(String label) {
    String output = process == null ? "" : process.output();
    // The last line may be half written.
    return output
        .substring(0, output.lastIndexOf('\n') + 1)
        .lines()
        .filter(line -> line.startsWith(label))
        .mapToLong(line -> Long.parseLong(line.substring(label.length())))
        .max()
        .orElse(0);
  }
}
