package io.walhouse.diagnostics.check;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Column;
import io.walhouse.contract.Json;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.config.MapperAdvice;
import io.walhouse.diagnostics.DeployedPipeline;
import io.walhouse.sink.SinkDryRun;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ClickHouseSql;
import io.walhouse.sink.client.Placement;
import io.walhouse.sink.host.DdlChange;
import io.walhouse.sink.layout.TableLayout;
import io.walhouse.sink.types.ColumnType;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.SourceDryRun;
import io.walhouse.source.StoredOffset;
import io.walhouse.transforms.Mapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

  /** Throws if the pipeline's mapper is not valid, or does not fit the database. */
  public static void requireFittingMapper(DeployedPipeline pipeline) {
    Mapper mapper = pipeline.mapper();
    CheckFindings findings = new CheckFindings();
    if (mapper != null) {
      new SourceDryRun(new SourceConfig(pipeline.sourceSettings()), pipeline::offset, findings)
          .checkMapper(mapper);
    }
    for (ActionableException problem : findings.firstProblem().stream().toList()) {
      throw problem;
    }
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
      findings.passes(() -> pipeline.holds().forEach(hold -> findings.problem(hold.toError())));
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
    Placement placement = server.placement();
    if (server.isCloud()) {
      findings.passed("It is ClickHouse Cloud, where all servers share the tables.");
    } else if (placement.isReplicated()) {
      findings.passed(
          "Tables will be replicated, by the %s %s."
              .formatted(
                  placement.kind() == Placement.Kind.ON_CLUSTER ? "cluster" : "database",
                  placement.cluster()));
    }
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
      Route.Problem unmapped = shape.route().problem();
      if (unmapped != null) {
        findings.problem(new ActionableException(unmapped.what(), unmapped.fix()));
        continue;
      }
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
      List<DdlChange> changes =
          findings
              .attempt(() -> SinkDryRun.preview(server, shape))
              .map(
                  preview -> {
                    preview.warnings().forEach(text -> findings.warning(target + ": " + text));
                    checkNulls(preview.layout());
                    return preview.changes();
                  })
              .orElse(List.of());
      changes.forEach(change -> findings.clickHouseStatement(change.sql()));
      if (changes.stream().anyMatch(change -> change.kind() == DdlChange.Kind.CREATE_TABLE)) {
        findings.newTable(
            new PlannedTable(pipeline.sink().name(), target, shape, server.sharedSources()));
      }
      grants.need(target, changes);
    }
    owners.forEach((target, shape) -> checkViewName(target, shape, owners.get(target.view())));
    grants.problems().forEach(findings::problem);
    grants.warnings().forEach(findings::warning);
  }

  private void checkViewName(ClickHouseTableName table, Shape shape, @Nullable Shape namesake) {
    if (namesake != null) {
      TableName other = namesake.origin().table();
      findings.problem(
          new ActionableException(
              "%s needs the name %s for its view, and %s would be written there."
                  .formatted(shape.origin().table(), table.view(), other),
              MapperAdvice.addEntry(
                  other, "\"dest_table\": " + Json.write(table.view().table() + "_table"))));
    }
  }

  /** Walhouse makes a column of its own table nullable when it must, but never alters a user's. */
  private void checkNulls(TableLayout layout) {
    for (TableLayout.Field field :
        layout.table().isOurs() ? List.<TableLayout.Field>of() : layout.fields()) {
      Column source = layout.shape().columns().get(field.index());
      ColumnType nullable = field.type().orNull(true);
      if (source.nullable() && !nullable.equals(field.type())) {
        String what =
            "Column %s of %s may be NULL, and %s.%s of type %s cannot hold that."
                .formatted(
                    source.name(),
                    layout.shape().origin().table(),
                    layout.table().name(),
                    field.column(),
                    field.type());
        String alter =
            "ALTER TABLE %s MODIFY COLUMN %s %s"
                .formatted(
                    layout.table().name().quoted(), ClickHouseSql.quote(field.column()), nullable);
        findings.problem(
            field.places()
                ? new ActionableException(
                    what,
                    "Make the column NOT NULL in Postgres. ClickHouse cannot alter a column of a key.")
                : new ActionableException(
                        what,
                        "Make the column NOT NULL in Postgres, or run in ClickHouse: "
                            + alter
                            + ";")
                    .withScript(ActionableException.Server.CLICKHOUSE, alter));
      }
    }
  }
}
