package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.contract.config.TableErrors;
import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.TransactionSnapshot;
import io.walhouse.source.postgres.WalGapException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches Postgres' catalog, and keeps the publication in step with it. */
public final class CatalogWatcher {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogWatcher.class);

  /** A migration may leave a table without a key for a moment. */
  private static final Duration GRACE_BEFORE_FAILURE = Duration.ofSeconds(15);

  private static final Duration GRACE_BEFORE_HOLD = Duration.ofSeconds(3);

  /** Some fixes, such as a new member of a role, leave the digest as it is. */
  private static final Duration RETRY = Duration.ofSeconds(10);

  /** Any DDL that matters rewrites one of these rows, and so changes the sum. */
  private static final String DIGEST =
      """
      WITH t AS (SELECT oid, xmin FROM pg_class
                 WHERE relkind IN ('r', 'p', 'c') AND relpersistence <> 't' AND oid >= 16384)
      SELECT count(*) || ':' || sum(hashtext(x::text)), txid_current_snapshot(),
        (extract(epoch FROM clock_timestamp() - transaction_timestamp()) * 1e9)::int8 FROM (
        SELECT xmin FROM t
        UNION ALL SELECT a.xmin FROM t JOIN pg_attribute a ON attrelid = t.oid AND attnum > 0
        UNION ALL SELECT i.xmin FROM t JOIN pg_index i ON indrelid = t.oid AND indisunique
        UNION ALL SELECT xmin FROM pg_inherits
        UNION ALL SELECT xmin FROM pg_enum
        UNION ALL SELECT xmin FROM pg_namespace
        UNION ALL SELECT xmin FROM pg_publication
        UNION ALL SELECT xmin FROM pg_publication_rel %s) rows(x)
      """;

  private static final long MIN_POLL_NANOS = 1_000_000;

  private final PostgresSession session;
  private final CaptureRules rules;
  private final PublicationManager manager;
  private final Set<String> warned = new HashSet<>();
  private String digest = "";
  private long pollNanos = 5_000_000;
  private TransactionSnapshot snapshot = new TransactionSnapshot(0, Set.of());
  private @Nullable Instant deadline = Instant.MIN;
  private Instant nextReading = Instant.MIN;

  /**
   * The tables to replicate.
   *
   * @param aliases the earlier names of renamed tables, where no other table has taken them
   * @param names the names of all tables in the database
   * @param oids the OIDs of all tables and partitions
   * @param discovers whether Walhouse publishes every table that it finds
   * @param unpublished by OID
   * @param expressions see {@link Remembered}
   */
  public record Reading(
      List<PublishedTable> tables,
      Map<Long, TableName> aliases,
      Set<TableName> names,
      Set<Long> oids,
      boolean discovers,
      PublicationVersion publicationVersion,
      Map<Long, Unpublished> unpublished,
      Problems problems,
      Map<String, String> expressions) {}

  /**
   * The problems that hold tables.
   *
   * @param unpublished of tables that cannot be published in full. What is published of them keeps
   *     streaming.
   * @param unreadable of tables that are published, but left out of the reading
   */
  public record Problems(List<TableProblem> unpublished, List<TableProblem> unreadable) {
    public static final Problems NONE = new Problems(List.of(), List.of());
  }

  /**
   * What is known from earlier readings.
   *
   * @param firstNames the names that tables were found under
   * @param known the tables that are replicated, or wait to be
   * @param expressions the SQL of generated columns and row filters, for tables that are locked
   */
  public record Remembered(
      Map<Long, TableName> firstNames, Set<Long> known, Map<String, String> expressions) {}

  /** A table that must be replicated, but of which the publication still lacks all or part. */
  public record Unpublished(TableName name, String reason) {}

  public CatalogWatcher(PostgresSession session, CaptureRules rules) {
    this.session = session;
    this.rules = rules;
    manager = new PublicationManager(session);
  }

  /** Empty if the publication does not exist. */
  public static Optional<PublicationVersion> publicationVersion(
      PostgresSession session, CaptureRules rules) {
    return PublicationQueries.version(session, rules.publication());
  }

  public static void createPublication(PostgresSession session, CaptureRules rules) {
    if (!rules.managesPublication()) {
      throw new ActionableException(
          "Publication " + rules.publication() + " does not exist.",
          "Create it, or remove publication.autocreate.mode=disabled.");
    }
    PublicationQueries.create(session, rules.publication());
    LOG.info("Created publication {}", rules.publication());
  }

  /** The DDL of every transaction that this snapshot sees has been read. */
  public TransactionSnapshot snapshot() {
    return snapshot;
  }

  /**
   * How long a poll takes the server when nothing has changed. One slow answer at most doubles
   * this.
   */
  public long pollNanos() {
    return pollNanos;
  }

  /** Empty if nothing has changed. */
  public Optional<Reading> poll(Remembered remembered) {
    List<String> answer =
        session.texts(
            DIGEST.formatted(
                session.version() >= 15
                    ? "UNION ALL SELECT xmin FROM pg_publication_namespace"
                    : ""));
    String now = answer.get(0);
    snapshot = TransactionSnapshot.parse(answer.get(1));
    pollNanos = Math.min(Math.max(MIN_POLL_NANOS, Long.parseLong(answer.get(2))), 2 * pollNanos);
    if (now.equals(digest) && Instant.now().isBefore(nextReading)) {
      return Optional.empty();
    }
    digest = "";
    Optional<Reading> reading = read(remembered);
    if (reading.isEmpty()) {
      return poll(remembered);
    }
    digest = now;
    return reading;
  }

  /**
   * Empty if the catalog must be read again: the publication was altered, or a table has just been
   * locked.
   */
  private Optional<Reading> read(Remembered remembered) {
    session.defer("BEGIN ISOLATION LEVEL REPEATABLE READ");
    try {
      return read(remembered, Expressions.avoidingLocks(session, remembered.expressions()));
    } catch (PostgresException e) {
      if (!e.isLocked()) {
        throw e;
      }
      session.execute("ROLLBACK");
      return Optional.empty();
    }
  }

  private Optional<Reading> read(Remembered remembered, Expressions expressions) {
    Publication publication =
        PublicationQueries.read(session, rules.publication(), expressions)
            .orElseThrow(
                () -> new WalGapException("publication " + rules.publication() + " was dropped"));
    TableInventory inventory =
        new TableInventory(
            CatalogRelationLoader.roots(session, publication), rules, publication, remembered);
    List<TableProblem> unreadable = new ArrayList<>();
    List<PublishedTable> tables =
        PublishedTableLoader.read(
            session, publication, inventory.wantedIn(publication), expressions, unreadable::add);
    session.execute("COMMIT");
    PublicationPlanner planner = manager.planner(rules, publication);
    inventory.publishWith(planner);
    manager.finish();
    if (planner.altered()) {
      return Optional.empty();
    }
    warn(planner.obstacles());
    List<TableProblem> unpublished = afterGrace(planner.obstacles());
    nextReading =
        planner.blocked()
                || !expressions.isComplete()
                || (deadline != null && unpublished.isEmpty())
            ? Instant.MIN
            : unpublished.isEmpty() ? Instant.MAX : Instant.now().plus(RETRY);
    return Optional.of(
        inventory.reading(tables, planner, new Problems(unpublished, unreadable), expressions));
  }

  private List<TableProblem> afterGrace(List<PublicationObstacle> obstacles) {
    List<TableProblem> problems =
        obstacles.stream()
            .filter(PublicationObstacle::holds)
            .map(PublicationObstacle::toProblem)
            .toList();
    if (problems.isEmpty()) {
      deadline = null;
    } else if (deadline == null) {
      deadline =
          Instant.now()
              .plus(
                  rules.tableErrors() == TableErrors.FAIL
                      ? GRACE_BEFORE_FAILURE
                      : GRACE_BEFORE_HOLD);
    }
    return deadline != null && Instant.now().isAfter(deadline) ? problems : List.of();
  }

  private void warn(List<PublicationObstacle> obstacles) {
    obstacles.stream()
        .map(PublicationObstacle::problem)
        .filter(problem -> warned.add(problem.what()))
        .forEach(problem -> LOG.warn("Not replicated: {}", problem.getMessage()));
  }
}
