package io.walhouse.standalone.check;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.sink.SinkDryRun;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationDryRun;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.replication.PostgresPrerequisites;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.transforms.Mapper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Goes through the steps of a start with the source's and the sink's own code, but changes nothing,
 * and carries on after a problem as far as it can.
 */
public final class PipelineCheck {
  private static final Duration SILENCE = Duration.ofSeconds(30);

  private final Deployment deployment;
  private final CheckFindings findings = new CheckFindings();
  private final List<Shape> shapes = new ArrayList<>();

  private PipelineCheck(Deployment deployment) {
    this.deployment = deployment;
  }

  public static CheckFindings of(Deployment deployment) {
    PipelineCheck check = new PipelineCheck(deployment);
    check.run();
    return check.findings;
  }

  private void run() {
    for (ConnectorSettings connector : deployment.connectors().all()) {
      findings.passes(connector::refuseStrays);
      connector.losses().forEach(findings::warn);
    }
    boolean reachable = findings.passes(this::greetClickHouse);
    List<ConnectorSettings> sources = deployment.connectors().sources();
    if (sources.stream().noneMatch(ConnectorSettings::isPostgresSource)) {
      findings.warn(
          "Of " + sources + " only the settings were checked, not the server or its tables.");
      return;
    }
    Optional<ReplicationSettings> setup = findings.attempt(deployment::settings);
    boolean mapped = setup.isPresent() && findings.passes(deployment::mapper);
    boolean remembers = reachable || deployment.cluster() != null;
    Supplier<SourceOffset> stored =
        () ->
            remembers
                ? findings.attempt(deployment::offset).orElseGet(SourceOffset::none)
                : SourceOffset.none();
    setup
        .or(() -> findings.attempt(this::withoutMapper))
        .ifPresent(source -> findings.passes(() -> checkPostgres(source, stored, mapped)));
    if (reachable) {
      findings.passes(this::checkDestinations);
    }
  }

  /** A broken mapper must not hide the server's problems. */
  private ReplicationSettings withoutMapper() {
    Map<String, String> settings = new HashMap<>(deployment.connectors().postgres().settings());
    settings.keySet().removeIf(key -> key.startsWith("transforms"));
    return new SourceConfig(settings).replicationSettings();
  }

  private void greetClickHouse() {
    ClickHouseClient server = deployment.clickHouse();
    List<String> answer = server.query("SELECT version(), currentUser()").get(0);
    findings.passed.add(
        "ClickHouse %s answers, for user %s.".formatted(answer.get(0), answer.get(1)));
    server.ping();
  }

  private void checkPostgres(
      ReplicationSettings replicationSettings, Supplier<SourceOffset> stored, boolean mapped) {
    try (PostgresSession session = replicationSettings.sessions().open(SILENCE)) {
      findings.passed.add(
          "Postgres %d answers, for user %s."
              .formatted(session.version(), session.text("SELECT current_user")));
      PostgresPrerequisites server =
          PostgresPrerequisites.ofServer(session, replicationSettings.slot());
      findings.add(server.problems(), server.warnings());
      if (server.problems().isEmpty()
          && findings.passes(
              () -> PostgresPrerequisites.tryStream(session, replicationSettings, stored))) {
        findings.passed.add("Postgres can stream its changes.");
      }
      if (mapped && session.version() >= 10) {
        checkTables(session, replicationSettings, stored.get().state());
        if (ReplicationSlot.read(session, replicationSettings.slot()).isEmpty()) {
          findings.postgresDdl.add(
              ReplicationSlot.creation(
                  session, replicationSettings.slot(), replicationSettings.failoverSlot()));
        }
      }
    }
  }

  private void checkTables(
      PostgresSession session, ReplicationSettings replicationSettings, ReplicationState state) {
    CaptureRules rules = replicationSettings.rules();
    PublicationDryRun dryRun = PublicationDryRun.of(session, rules, state.firstNames());
    CatalogWatcher.Reading reading = dryRun.reading();
    findings.postgresDdl.addAll(dryRun.statements());
    findings.add(dryRun.problems(), List.of());
    // Only a table that the user named must be replicated.
    findings.add(
        rules.namesTables() ? dryRun.obstacles() : List.of(),
        rules.namesTables() ? List.of() : dryRun.obstacles());
    Mapper mapper = deployment.mapper();
    if (mapper != null) {
      findings.add(
          mapper.problems(
              Stream.of(reading.names(), state.dropped(), state.firstNames().values())
                  .flatMap(Collection::stream)
                  .toList()),
          List.of());
    }
    List<CapturedTable> captures = new ArrayList<>();
    for (PublishedTable table : reading.tables()) {
      findings.passes(
          () -> {
            CapturedTable captured =
                new CapturedTable(table, reading.aliases().get(table.oid()), rules);
            captures.add(captured);
            shapes.addAll(
                mapper == null ? List.of(captured.shape()) : mapper.map(captured.shape()));
          });
    }
    PostgresPrerequisites access =
        PostgresPrerequisites.ofTables(session, replicationSettings, captures);
    findings.add(access.problems(), access.warnings());
    if (reading.tables().isEmpty()) {
      findings.warn("No table would be replicated.");
    } else if (!captures.isEmpty()) {
      findings.passed.add(
          "Tables to replicate: "
              + captures.stream()
                  .map(captured -> captured.table().name().brief())
                  .collect(joining(", "))
              + ".");
    }
  }

  private void checkDestinations() {
    ClickHouseClient server = deployment.clickHouse();
    ClickHouseGrants grants = new ClickHouseGrants(server, deployment.cluster() == null);
    Map<ClickHouseTableName, Shape> owners = new HashMap<>();
    for (Shape shape : shapes) {
      if (shape.route().scripted()) {
        findings.warn(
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
        findings.add(
            List.of(
                new ActionableException(
                    "Both %s and %s would be written to %s."
                        .formatted(other.origin().table(), shape.origin().table(), target),
                    "Give one of them another dest_table in the mapper.")),
            List.of());
      }
      List<String> statements =
          findings
              .attempt(() -> SinkDryRun.preview(server, shape))
              .map(
                  preview -> {
                    preview.warnings().forEach(text -> findings.warn(target + ": " + text));
                    return preview.statements();
                  })
              .orElse(List.of());
      findings.clickHouseDdl.addAll(statements);
      if (statements.stream().anyMatch(sql -> sql.startsWith("CREATE TABLE"))) {
        findings.newTables.add(
            new PlannedTable(
                deployment.connectors().sink().name(), target, shape, server.sharedSources()));
      }
      grants.need(target, statements);
    }
    findings.add(grants.problems(), grants.warnings());
  }
}
