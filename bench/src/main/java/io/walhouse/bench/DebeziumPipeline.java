package io.walhouse.bench;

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
final class DebeziumPipeline implements Pipeline, Destination {
  private final Arena arena;
  private @Nullable ChildProcess process;

  DebeziumPipeline(Arena arena) {
    this.arena = arena;
  }

  @Override
  public void prepare() {
    try (Run run = launch()) {
      Waits.await("Debezium streaming")
          .until(
              () -> {
                run.check();
                return arena
                        .source()
                        .number(
                            "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'")
                    > 0;
              });
      run.finish();
    }
  }

  @Override
  public Run launch() {
    PostgresServer server = arena.source().server();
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
            "database.dbname=" + arena.source().name());
    process = new ChildProcess(new ProcessBuilder(command));
    return new ProcessRun(process);
  }

  @Override
  public List<Copy> copies() {
    return List.of();
  }

  @Override
  public Destination destination(Arena any) {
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
    if (events != arena.work().size() + 1) {
      throw new AssertionError(
          "Debezium gave %d events for %d changes".formatted(events, arena.work().size() + 1));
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
