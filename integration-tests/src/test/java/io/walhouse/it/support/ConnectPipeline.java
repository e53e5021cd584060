package io.walhouse.it.support;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.testkit.ConnectRest;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The built archives in a Connect worker, with the ready connector JSON, driven through REST. */
public final class ConnectPipeline implements PipelineUnderTest {
  private final PipelineSettings settings;
  private final ConnectRest rest;
  private final Set<String> created = new LinkedHashSet<>();
  private final List<String> refusals = new ArrayList<>();

  /** In the shared worker. */
  public ConnectPipeline(PipelineSettings settings) {
    this(settings, SharedCluster.worker().rest());
  }

  public ConnectPipeline(PipelineSettings settings, ConnectRest rest) {
    this.settings = settings;
    this.rest = rest;
  }

  /** The source connector's name. */
  public String source() {
    return connector(settings);
  }

  @Override
  public String connector(PipelineSettings source) {
    return source.postgres.name() + "-source";
  }

  public String sink() {
    return settings.postgres.name() + "-sink";
  }

  /** Stops the connectors, which clears a failure, and resumes them with the new settings. */
  @Override
  public void launch() {
    stop();
    refusals.clear();
    configs().forEach(this::launch);
  }

  /** Creates the connectors without starting them, so that they can be given offsets. */
  public void createStopped() {
    configs()
        .forEach(
            (name, config) -> {
              rest.post(
                  new ObjectMapper()
                      .valueToTree(
                          Map.of("name", name, "config", config, "initial_state", "STOPPED"))
                      .toString());
              created.add(name);
            });
    stop();
  }

  /** Deletes the source connector. The next start creates it again. */
  public void deleteSource() {
    rest.delete(source());
    created.remove(source());
  }

  /** By connector: the ready JSON under the test's settings. */
  private Map<String, Map<String, String>> configs() {
    Map<String, Map<String, String>> configs = new LinkedHashMap<>();
    for (PipelineSettings source : settings.sources()) {
      Map<String, String> config = RecordFormat.readySettings("postgres-source");
      config.putAll(source.sourceSettings());
      configs.put(connector(source), config);
    }
    Map<String, String> quick = RecordFormat.readySettings("clickhouse-sink");
    quick.put("consumer.override.metadata.max.age.ms", "250");
    quick.putAll(settings.sinkSettings());
    configs.put(sink(), quick);
    return configs;
  }

  private Stream<String> names() {
    return Stream.concat(settings.sources().stream().map(this::connector), Stream.of(sink()));
  }

  private void launch(String connector, Map<String, String> config) {
    ConnectRest.Response response = rest.offer(connector, config);
    if (response.status() == 400) {
      refusals.add(response.body().path("message").asText());
      return;
    }
    response.orThrow();
    if (!created.add(connector)) {
      rest.resume(connector);
    }
  }

  @Override
  public void start() {
    launch();
    String streaming =
        """
        SELECT count(*) FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid
        WHERE slot_name = '%s' AND state <> 'startup'"""
            .formatted(settings.sourceSettings().get("slot.name"));
    Waits.await("streaming")
        .failFast(this::assertHealthy)
        .until(() -> settings.postgres.number(streaming) > 0);
    rest.awaitRunning(sink());
  }

  @Override
  public void stop() {
    created.forEach(rest::stop);
  }

  @Override
  public void crash() {
    stop();
  }

  /** Returns the messages of the trace, without its frames. */
  @Override
  public String awaitFailure() {
    return Waits.await("a failure")
        .pollInterval(Duration.ofMillis(100))
        .until(this::failures, text -> !text.isEmpty());
  }

  @Override
  public void awaitEqual(Comparison comparison) {
    comparison.awaitEqual(Waits.PATIENCE, this::assertHealthy);
  }

  @Override
  public WalhouseProcess command(String... arguments) {
    var all = new ArrayList<>(List.of(arguments));
    all.addAll(List.of("--connect", rest.url()));
    // A pipeline with several sources needs a worker of its own.
    if (settings.sources().size() == 1) {
      all.addAll(List.of("--connector", source()));
    }
    return WalhouseProcess.start(null, Map.of(), FastJvmStart.FLAGS, all.toArray(String[]::new));
  }

  @Override
  public List<Job> backfills() {
    try (WalhouseProcess list = command("backfill", "--list")) {
      list.awaitExit();
      return list.output()
          .lines()
          .filter(line -> line.matches("\\d+ .*"))
          .map(line -> line.split(" +", -1))
          .map(cells -> new Job(cells[1], cells[2]))
          .toList();
    }
  }

  @Override
  public JsonNode held() {
    try (WalhouseProcess status = command("status", "--json")) {
      status.awaitExit();
      return Unchecked.get(() -> new ObjectMapper().readTree(status.output())).path("held");
    }
  }

  @Override
  public void editMapper() {
    configs().forEach((connector, config) -> rest.offer(connector, config).orThrow());
  }

  @Override
  public String log() {
    return SharedCluster.worker().output();
  }

  @Override
  public void assertHealthy() {
    assertThat(failures()).as("the connectors' failures").isEmpty();
  }

  private String failures() {
    return Stream.concat(refusals.stream(), names().flatMap(name -> rest.failures(name).stream()))
        .flatMap(String::lines)
        .filter(line -> !line.matches("\t+(at |\\.\\.\\. ).*"))
        .collect(joining("\n"));
  }

  @Override
  public void close() {
    names().forEach(rest::delete);
  }
}
