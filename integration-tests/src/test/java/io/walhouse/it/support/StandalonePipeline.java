package io.walhouse.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.testkit.Comparison;
import io.walhouse.testkit.Ports;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The built jar, given connector JSON. */
public final class StandalonePipeline implements Pipeline {
  private static final List<String> FILES = List.of("source.json", "sink.json");

  private final Settings settings;
  private final Path directory;
  private final Map<String, String> environment = Map.of("HTTP_PORT", String.valueOf(Ports.free()));
  private WalhouseProcess process;

  public StandalonePipeline(Settings settings) {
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
    writeFiles();
    process =
        WalhouseProcess.start(
            directory, environment, QuickStart.FLAGS, "run", FILES.get(0), FILES.get(1));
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
      FILES.forEach(file -> all.addAll(List.of("--config", file)));
    }
    return WalhouseProcess.start(
        directory, environment, QuickStart.FLAGS, all.toArray(String[]::new));
  }

  @Override
  public void assertHealthy() {
    process.assertAlive();
  }

  @Override
  public String log() {
    return process.output();
  }

  private void writeFiles() {
    write(FILES.get(0), settings.sourceSettings());
    write(FILES.get(1), settings.sinkSettings());
  }

  private void write(String file, Map<String, String> config) {
    try {
      new ObjectMapper()
          .writeValue(
              directory.resolve(file).toFile(),
              Map.of("name", file.replace(".json", ""), "config", config));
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
