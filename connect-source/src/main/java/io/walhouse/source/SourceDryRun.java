package io.walhouse.source;

import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.catalog.CatalogWatcher;
import io.walhouse.source.catalog.PublicationDryRun;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.replication.PostgresPrerequisites;
import io.walhouse.source.replication.ReplicationSettings;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.TableFingerprint;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.transforms.Mapper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the steps of a start with the source's own code, and changes nothing. After a
 * problem it continues as far as it can.
 */
public final class SourceDryRun {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

  private final ReplicationSettings settings;
  private final Supplier<StoredOffset> stored;
  private final Findings findings;

  /** Takes what the dry run finds. */
  public interface Findings {
    /** Something that works. */
    void passed(String text);

    /** A statement that a start would run in Postgres. */
    void postgresStatement(String sql);

    /** Something that may do harm later. */
    void warning(ActionableException warning);

    /** Something that would stop the pipeline. */
    void problem(ActionableException problem);

    /** Runs a step, and notes its failure as a problem. Returns whether it succeeded. */
    boolean passes(Runnable step);
  }

  /** Throws if the settings or their mapper are not valid. {@code stored} is asked when needed. */
  public SourceDryRun(SourceConfig config, Supplier<StoredOffset> stored, Findings findings) {
    this.settings = config.replicationSettings();
    this.stored = stored;
    this.findings = findings;
  }

  /** Checks the server's settings, the user, and whether the stream could continue. */
  public void checkServer() {
    try (PostgresSession session = settings.sessions().open(READ_TIMEOUT)) {
      checkServer(session);
    }
  }

  /**
   * Checks the server, and then the publication and the tables. Hands on each shape that the sink
   * would get.
   *
   * @param mapper that of the source or of the sink
   */
  public void checkServerAndTables(@Nullable Mapper mapper, Consumer<Shape> shapes) {
    try (PostgresSession session = settings.sessions().open(READ_TIMEOUT)) {
      checkServer(session);
      if (session.version() >= 10) {
        ReplicationState state = stored.get().unwrap().state();
        checkTables(session, checkPublication(session, state, mapper), state, mapper, shapes);
        if (ReplicationSlot.read(session, settings.slot()).isEmpty()) {
          findings.postgresStatement(
              ReplicationSlot.creation(session, settings.slot(), settings.failoverSlot()));
        }
      }
    }
  }

  /** Checks only that a mapper fits the database's tables and columns. */
  public void checkMapper(Mapper mapper) {
    try (PostgresSession session = settings.sessions().open(READ_TIMEOUT)) {
      ReplicationState state = stored.get().unwrap().state();
      CatalogWatcher.Reading catalog =
          PublicationDryRun.of(session, settings.rules(), state.firstNames()).reading();
      checkNames(mapper, catalog, state);
      for (PublishedTable table : catalog.tables()) {
        findings.passes(() -> mapper.check(capture(table, catalog, state).shape()));
      }
    }
  }

  private CapturedTable capture(
      PublishedTable table, CatalogWatcher.Reading catalog, ReplicationState state) {
    return new CapturedTable(
        table, catalog.aliases().get(table.oid()), state.namesSoFar(table.oid()), settings.rules());
  }

  private void checkNames(Mapper mapper, CatalogWatcher.Reading catalog, ReplicationState state) {
    mapper
        .problems(
            Stream.of(catalog.names(), state.dropped(), state.firstNames().values())
                .flatMap(Collection::stream)
                .toList())
        .forEach(findings::problem);
  }

  private void checkServer(PostgresSession session) {
    findings.passed(
        "Postgres %d answers, for user %s."
            .formatted(session.version(), session.text("SELECT current_user")));
    PostgresPrerequisites server = PostgresPrerequisites.ofServer(session, settings.slot());
    report(server);
    if (server.problems().isEmpty()
        && findings.passes(
            () ->
                PostgresPrerequisites.tryStream(session, settings, () -> stored.get().unwrap()))) {
      findings.passed("Postgres can stream its changes.");
    }
  }

  private CatalogWatcher.Reading checkPublication(
      PostgresSession session, ReplicationState state, @Nullable Mapper mapper) {
    PublicationDryRun publication =
        PublicationDryRun.of(session, settings.rules(), state.firstNames());
    publication.statements().forEach(findings::postgresStatement);
    publication.problems().forEach(findings::problem);
    publication.obstacles().forEach(findings::warning);
    Stream.concat(
            state.left().stream(),
            state.tables().values().stream().map(TableFingerprint::firstName))
        .filter(
            name ->
                !settings.rules().wants(name)
                    && state.tables().values().stream()
                        .noneMatch(
                            table ->
                                table.firstName().equals(name)
                                    && settings.rules().wants(table.name())))
        .map(SourceDryRun::hasLeft)
        .forEach(findings::warning);
    if (mapper != null) {
      checkNames(mapper, publication.reading(), state);
    }
    return publication.reading();
  }

  private static ActionableException hasLeft(TableName table) {
    return new ActionableException(
        "Table "
            + table
            + " has been replicated, but these settings leave it out. Its rows in ClickHouse go stale.",
        StateReport.FIX_FOR_LEFT);
  }

  private void checkTables(
      PostgresSession session,
      CatalogWatcher.Reading catalog,
      ReplicationState state,
      @Nullable Mapper mapper,
      Consumer<Shape> shapes) {
    List<CapturedTable> tables = new ArrayList<>();
    for (PublishedTable table : catalog.tables()) {
      findings.passes(
          () -> {
            CapturedTable captured = capture(table, catalog, state);
            tables.add(captured);
            captured.historyProblem().ifPresent(findings::problem);
            (mapper == null ? List.of(captured.shape()) : mapper.map(captured.shape()))
                .forEach(shapes);
          });
    }
    report(PostgresPrerequisites.ofTables(session, settings, tables));
    if (catalog.tables().isEmpty()) {
      findings.warning(new ActionableException("No table would be replicated yet.", ""));
    } else if (!tables.isEmpty()) {
      findings.passed(
          tables.stream()
              .map(captured -> captured.table().name().brief())
              .collect(joining(", ", "Tables to replicate: ", ".")));
    }
  }

  private void report(PostgresPrerequisites prerequisites) {
    prerequisites.problems().forEach(findings::problem);
    prerequisites.warnings().forEach(findings::warning);
  }
}
