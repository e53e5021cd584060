package io.walhouse.bench.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.bench.workload.TrialDatabases;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.WalhouseProcess;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A backfill that is asked of a jar in service, as the peer's copy is of a running server. The jar
 * has copied as many rows before, as a smaller table several times over, so its JVM is warm.
 */
final class BackfillPipeline extends WalhousePipeline {
  private static final int WARM_UPS = 4;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<String> tables;
  private @Nullable WalhouseProcess process;

  BackfillPipeline(TrialDatabases databases) {
    super(databases);
    environment.put("SNAPSHOT_MODE", "no_data");
    tables = databases.tables();
  }

  @Override
  public List<Long> startBeforeTiming() {
    databases
        .source()
        .execute(
            "CREATE SCHEMA earlier",
            "CREATE TABLE earlier.work (LIKE %s INCLUDING ALL)".formatted(databases.table()),
            "INSERT INTO earlier.work TABLE %s LIMIT %d"
                .formatted(databases.table(), databases.workload().size() / WARM_UPS),
            "VACUUM ANALYZE earlier.work",
            "CHECKPOINT");
    WalhouseProcess started = start("run");
    process = started;
    started.awaitOutput(WalhouseProcess.STREAMING);
    for (int i = 0; i < WARM_UPS; i++) {
      request(List.of("earlier.work"));
      awaitBackfills();
    }
    // Its merges must not fall into the timed work. If it were emptied, it would be copied again.
    databases.target().execute("SYSTEM STOP MERGES earlier_work");
    return List.of(started.pid());
  }

  @Override
  public RunningPipeline launch() {
    request(tables);
    return new RunningProcess(requireNonNull(process));
  }

  @Override
  public void close() {
    databases.source().execute("DROP SCHEMA IF EXISTS earlier CASCADE");
    super.close();
  }

  private void request(List<String> names) {
    HttpRequest request =
        HttpRequest.newBuilder(
                URI.create(
                    "http://%s:%s/api/backfill"
                        .formatted(environment.get("HTTP_HOST"), environment.get("HTTP_PORT"))))
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    names.stream().collect(joining("\", \"", "{\"tables\": [\"", "\"]}"))))
            .build();
    HttpResponse<String> response =
        Unchecked.get(() -> http.send(request, HttpResponse.BodyHandlers.ofString()));
    if (response.statusCode() >= 300) {
      throw new IllegalStateException("The backfill was refused: " + response.body());
    }
  }
}
