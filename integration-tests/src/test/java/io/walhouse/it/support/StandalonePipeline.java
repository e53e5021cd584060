package io.walhouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The built jar, given connector JSON. */
public final class StandalonePipeline implements PipelineUnderTest {

  /** For the processes that start from now on. */
  public final Map<String, String> environment =
      new HashMap<>(Map.of("HTTP_PORT", String.valueOf(Ports.free())));

  private final PipelineSettings settings;
  private final Path directory;

  private WalhouseProcess process;

  public StandalonePipeline(PipelineSettings settings) {
    this.settings = settings;
    directory = org.assertj.core.util.Files.newTemporaryFolder().toPath();
  }

  public WalhouseProcess process() {
    return process;
  }

  public URI url(String path) {
    return URI.create("http://127.0.0.1:" + environment.get("HTTP_PORT") + path);
  }

  @Override
  public void launch() {
    launch(FastJvmStart.FLAGS);
  }

  public void launch(List<String> jvmFlags) {
    writeFiles();
    String[] arguments = Stream.concat(Stream.of("run"), files()).toArray(String[]::new);
    process = WalhouseProcess.start(directory, environment, jvmFlags, arguments);
  }

  @Override
  public String connector(PipelineSettings source) {
    return source == settings ? "source" : source.postgres.name();
  }

  @Override
  public void start() {
    launch();
    process.awaitOutput(WalhouseProcess.STREAMING);
  }

  @Override
  public void stop() {
    assertThat(process.terminate()).as(process::output).isZero();
  }

  @Override
  public void crash() {
    process.kill();
  }

  @Override
  public String awaitFailure() {
    assertThat(process.awaitExit()).as(process::output).isNotZero();
    assertThat(process.output()).doesNotContain("\tat ");
    return process.output();
  }

  @Override
  public void awaitEqual(Comparison comparison) {
    comparison.awaitEqual(process);
  }

  @Override
  public WalhouseProcess command(String... arguments) {
    var all = new ArrayList<>(List.of(arguments));
    if (!arguments[0].equals("backfill") && !arguments[0].equals("status")) {
      if (process == null) {
        writeFiles();
      }
      files().forEach(file -> all.addAll(List.of("--config", file)));
    }
    return WalhouseProcess.start(
        directory, environment, FastJvmStart.FLAGS, all.toArray(String[]::new));
  }

  /** Asks the API, because each command costs the start of a JVM. */
  @Override
  public List<Job> backfills() {
    try {
      return new ObjectMapper()
          .readTree(url("/api/backfill").toURL())
          .path("jobs")
          .valueStream()
          .map(job -> new Job(job.path("source_table").asText(), job.path("status").asText()))
          .toList();
    } catch (IOException notReady) {
      return List.of();
    }
  }

  @Override
  public JsonNode held() {
    try {
      return new ObjectMapper().readTree(url("/api/status").toURL()).path("held");
    } catch (IOException notReady) {
      return MissingNode.getInstance();
    }
  }

  @Override
  public void editMapper() {
    writeFiles();
  }

  @Override
  public void assertHealthy() {
    process.assertAlive();
  }

  @Override
  public String log() {
    return process.output();
  }

  private Stream<String> files() {
    return Stream.concat(settings.sources().stream().map(this::connector), Stream.of("sink"))
        .map(name -> name + ".json");
  }

  private void writeFiles() {
    settings.sources().forEach(source -> write(connector(source), withMapperFile(source)));
    write("sink", settings.sinkSettings());
  }

  private Map<String, String> withMapperFile(PipelineSettings source) {
    Map<String, String> config = source.sourceSettings();
    String mapper = config.remove("transforms.mapper.mapper.json");
    if (mapper != null) {
      Path file = directory.resolve(connector(source) + "-mapper.json");
      Unchecked.run(() -> Files.writeString(file, mapper));
      config.put("transforms.mapper.mapper.file", file.toString());
    }
    return config;
  }

  private void write(String name, Map<String, String> config) {
    try {
      new ObjectMapper()
          .writeValue(
              directory.resolve(name + ".json").toFile(), Map.of("name", name, "config", config));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    if (process != null) {
      process.close();
    }
    org.assertj.core.util.Files.delete(directory.toFile());
  }
}
