package io.walhouse.standalone.check;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Shape;
import io.walhouse.sink.Inspector;
import io.walhouse.sink.client.ClickHouse;
import io.walhouse.sink.table.Target;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.capture.Capture;
import io.walhouse.source.catalog.Catalog;
import io.walhouse.source.catalog.Rehearsal;
import io.walhouse.source.catalog.Rules;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.pipeline.Prerequisites;
import io.walhouse.source.pipeline.Setup;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.State;
import io.walhouse.source.wal.Slot;
import io.walhouse.standalone.config.Connector;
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
public final class Check {
  private static final Duration SILENCE = Duration.ofSeconds(30);

  private final Deployment deployment;
  private final Findings findings = new Findings();
  private final List<Shape> shapes = new ArrayList<>();

  private Check(Deployment deployment) {
    this.deployment = deployment;
  }

  public static Findings of(Deployment deployment) {
    Check check = new Check(deployment);
    check.run();
    return check.findings;
  }

  private void run() {
    for (Connector connector : deployment.connectors().all()) {
      findings.passes(connector::refuseStrays);
      connector.losses().forEach(findings::warn);
    }
    boolean reachable = findings.passes(this::greetClickHouse);
    List<Connector> sources = deployment.connectors().sources();
    if (sources.stream().noneMatch(Connector::isPostgresSource)) {
      findings.warn(
          "Of " + sources + " only the settings were checked, not the server or its tables.");
      return;
    }
    Optional<Setup> setup = findings.attempt(deployment::setup);
    boolean mapped = setup.isPresent() && findings.passes(deployment::mapper);
    boolean remembers = reachable || deployment.cluster() != null;
    Supplier<Checkpoint> stored =
        () ->
            remembers
                ? findings.attempt(deployment::checkpoint).orElseGet(Checkpoint::none)
                : Checkpoint.none();
    setup
        .or(() -> findings.attempt(this::withoutMapper))
        .ifPresent(source -> findings.passes(() -> checkPostgres(source, stored, mapped)));
    if (reachable) {
      findings.passes(this::checkDestinations);
    }
  }

  /** A broken mapper must not hide the server's problems. */
  private Setup withoutMapper() {
    Map<String, String> settings = new HashMap<>(deployment.connectors().postgres().settings());
    settings.keySet().removeIf(key -> key.startsWith("transforms"));
    return new SourceConfig(settings).setup();
  }

  private void greetClickHouse() {
    ClickHouse server = deployment.clickHouse();
    List<String> answer = server.query("SELECT version(), currentUser()").get(0);
    findings.passed.add(
        "ClickHouse %s answers, for user %s.".formatted(answer.get(0), answer.get(1)));
    server.ping();
  }

  private void checkPostgres(Setup setup, Supplier<Checkpoint> stored, boolean mapped) {
    try (Session session = setup.server().open(SILENCE)) {
      findings.passed.add(
          "Postgres %d answers, for user %s."
              .formatted(session.version(), session.text("SELECT current_user")));
      Prerequisites server = Prerequisites.ofServer(session, setup.slot());
      findings.add(server.problems(), server.warnings());
      if (server.problems().isEmpty()
          && findings.passes(() -> Prerequisites.tryStream(session, setup, stored))) {
        findings.passed.add("Postgres can stream its changes.");
      }
      if (mapped && session.version() >= 10) {
        checkTables(session, setup, stored.get().state());
        if (Slot.read(session, setup.slot()).isEmpty()) {
          findings.postgresDdl.add(Slot.creation(session, setup.slot(), setup.failoverSlot()));
        }
      }
    }
  }

  private void checkTables(Session session, Setup setup, State state) {
    Rules rules = setup.rules();
    Rehearsal rehearsal = Rehearsal.of(session, rules, state.firstNames());
    Catalog.Reading reading = rehearsal.reading();
    findings.postgresDdl.addAll(rehearsal.statements());
    findings.add(rehearsal.problems(), List.of());
    // Only a table that the user named must be replicated.
    findings.add(
        rules.namesTables() ? rehearsal.obstacles() : List.of(),
        rules.namesTables() ? List.of() : rehearsal.obstacles());
    Mapper mapper = deployment.mapper();
    if (mapper != null) {
      findings.add(
          mapper.problems(
              Stream.of(reading.names(), state.dropped(), state.firstNames().values())
                  .flatMap(Collection::stream)
                  .toList()),
          List.of());
    }
    List<Capture> captures = new ArrayList<>();
    for (Table table : reading.tables()) {
      findings.passes(
          () -> {
            Capture capture = new Capture(table, reading.aliases().get(table.oid()), rules);
            captures.add(capture);
            shapes.addAll(mapper == null ? List.of(capture.shape()) : mapper.map(capture.shape()));
          });
    }
    Prerequisites access = Prerequisites.ofTables(session, setup, captures);
    findings.add(access.problems(), access.warnings());
    if (reading.tables().isEmpty()) {
      findings.warn("No table would be replicated.");
    } else if (!captures.isEmpty()) {
      findings.passed.add(
          "Tables to replicate: "
              + captures.stream()
                  .map(capture -> capture.table().name().brief())
                  .collect(joining(", "))
              + ".");
    }
  }

  private void checkDestinations() {
    ClickHouse server = deployment.clickHouse();
    Grants grants = new Grants(server, deployment.cluster() == null);
    Map<Target, Shape> owners = new HashMap<>();
    for (Shape shape : shapes) {
      if (shape.route().scripted()) {
        findings.warn(
            "A script chooses the destinations of "
                + shape.origin().table()
                + ", so they were not checked.");
        continue;
      }
      Target target = Target.of(shape, server.database());
      Shape other = owners.putIfAbsent(target, shape);
      if (other != null
          && (other.route().sourceIn(server.database()) == null
              || shape.route().sourceIn(server.database()) == null)) {
        findings.add(
            List.of(
                new Problem(
                    "Both %s and %s would be written to %s."
                        .formatted(other.origin().table(), shape.origin().table(), target),
                    "Give one of them another dest_table in the mapper.")),
            List.of());
      }
      List<String> statements =
          findings
              .attempt(() -> Inspector.preview(server, shape))
              .map(
                  preview -> {
                    preview.warnings().forEach(text -> findings.warn(target + ": " + text));
                    return preview.statements();
                  })
              .orElse(List.of());
      findings.clickHouseDdl.addAll(statements);
      if (statements.stream().anyMatch(sql -> sql.startsWith("CREATE TABLE"))) {
        findings.newTables.add(
            new NewTable(
                deployment.connectors().sink().name(), target, shape, server.sharedSources()));
      }
      grants.need(target, statements);
    }
    findings.add(grants.problems(), grants.warnings());
  }
}
