package io.walhouse.diagnostics.check;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.sink.SinkDryRun;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.SourceDryRun;
import io.walhouse.source.StoredOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Goes through the steps of a start with the source's and the sink's own code, but changes nothing,
 * and carries on after a problem as far as it can.
 */
public final class PipelineCheck {
  private final CheckedPipeline pipeline;
  private final CheckFindings findings = new CheckFindings();
  private final List<Shape> shapes = new ArrayList<>();

  private PipelineCheck(CheckedPipeline pipeline) {
    this.pipeline = pipeline;
  }

  public static CheckFindings of(CheckedPipeline pipeline) {
    PipelineCheck check = new PipelineCheck(pipeline);
    check.run();
    return check.findings;
  }

  private void run() {
    pipeline.sources().forEach(this::checkSettings);
    checkSettings(pipeline.sink());
    boolean reachable = findings.passes(this::checkClickHouseLogin);
    if (pipeline.sources().stream()
        .noneMatch(CheckedPipeline.ConfiguredConnector::isPostgresSource)) {
      findings.warning(
          "Of "
              + pipeline.sources().stream().map(CheckedPipeline.ConfiguredConnector::name).toList()
              + " only the settings were checked, not the server or its tables.");
      return;
    }
    // The standalone keeps its offset in ClickHouse.
    checkPostgres(
        reachable || pipeline.usesKafka()
            ? () -> findings.attempt(pipeline::offset).orElseGet(StoredOffset::none)
            : StoredOffset::none);
    if (reachable) {
      findings.passes(this::checkDestinations);
    }
  }

  private void checkSettings(CheckedPipeline.ConfiguredConnector connector) {
    findings.passes(connector::refuseUnknownSettings);
    connector.losses().forEach(findings::warning);
  }

  private void checkClickHouseLogin() {
    ClickHouseClient server = pipeline.clickHouse();
    List<String> answer = server.query("SELECT version(), currentUser()").get(0);
    findings.passed("ClickHouse %s answers, for user %s.".formatted(answer.get(0), answer.get(1)));
    server.ping();
  }

  private void checkPostgres(Supplier<StoredOffset> stored) {
    Optional<SourceDryRun> source =
        findings.attempt(
            () -> new SourceDryRun(new SourceConfig(pipeline.sourceSettings()), stored, findings));
    if (source.isPresent() && findings.passes(pipeline::mapper)) {
      findings.passes(() -> source.get().checkServerAndTables(pipeline.mapper(), shapes::add));
    } else {
      // A broken mapper must not hide the server's problems.
      findings.passes(
          () -> new SourceDryRun(configWithoutMapper(), stored, findings).checkServer());
    }
  }

  private SourceConfig configWithoutMapper() {
    Map<String, String> settings = new HashMap<>(pipeline.sourceSettings());
    settings.keySet().removeIf(key -> key.startsWith("transforms"));
    return new SourceConfig(settings);
  }

  private void checkDestinations() {
    ClickHouseClient server = pipeline.clickHouse();
    ClickHouseGrants grants = new ClickHouseGrants(server, !pipeline.usesKafka());
    Map<ClickHouseTableName, Shape> owners = new HashMap<>();
    for (Shape shape : shapes) {
      if (shape.route().scripted()) {
        findings.warning(
            "A script chooses the destinations of "
                + shape.origin().table()
                + ", so they were not checked.");
        continue;
      }
      ClickHouseTableName target = ClickHouseTableName.of(shape, server.database());
      Shape other = owners.putIfAbsent(target, shape);
      if (other != null
          && (other.route().sourceIn(server.database()) == null
              || shape.route().sourceIn(server.database()) == null)) {
        findings.problem(
            new ActionableException(
                "Both %s and %s would be written to %s."
                    .formatted(other.origin().table(), shape.origin().table(), target),
                "Give one of them another dest_table in the mapper."));
      }
      List<String> statements =
          findings
              .attempt(() -> SinkDryRun.preview(server, shape))
              .map(
                  preview -> {
                    preview.warnings().forEach(text -> findings.warning(target + ": " + text));
                    return preview.statements();
                  })
              .orElse(List.of());
      statements.forEach(findings::clickHouseStatement);
      if (statements.stream().anyMatch(sql -> sql.startsWith("CREATE TABLE"))) {
        findings.newTable(
            new PlannedTable(pipeline.sink().name(), target, shape, server.sharedSources()));
      }
      grants.need(target, statements);
    }
    grants.problems().forEach(findings::problem);
    grants.warnings().forEach(findings::warning);
  }
}
