package io.walhouse.source.replication;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.capture.CapturedTable;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.state.SourceOffset;
import io.walhouse.source.wal.ReplicationSlot;
import io.walhouse.source.wal.ServerStart;
import io.walhouse.source.wal.WalStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What Postgres must offer before anything is created on it. A start and {@code walhouse check}
 * both ask here.
 *
 * @param problems what stops the pipeline
 * @param warnings what may harm it, or the server, later
 */
public record PostgresPrerequisites(
    List<ActionableException> problems, List<ActionableException> warnings) {
  public static final String APPLICATION_NAME = "walhouse";

  private static final Logger LOG = LoggerFactory.getLogger(PostgresPrerequisites.class);

  /** The warnings that were logged, so that a reconnection does not repeat them. */
  private static final Set<String> LOGGED = ConcurrentHashMap.newKeySet();

  /** Amazon RDS does not grant the REPLICATION attribute, but has a role in its place. */
  private static final String ROLE =
      """
      SELECT current_user, rolsuper OR rolreplication, (SELECT pg_has_role(oid, 'USAGE') FROM pg_roles WHERE rolname = 'rds_replication')
      FROM pg_roles WHERE rolname = current_user
      """;

  private static final String SETTINGS =
      """
      SELECT name, setting FROM pg_settings WHERE name IN (
        'wal_level', 'max_wal_senders', 'max_replication_slots', 'max_slot_wal_keep_size', 'synchronous_standby_names')
      UNION ALL SELECT 'in_recovery', pg_is_in_recovery()::text
      """;

  private record Role(String name, boolean replicates, @Nullable String hasRdsRole) {}

  private PostgresPrerequisites() {
    this(new ArrayList<>(), new ArrayList<>());
  }

  public static PostgresPrerequisites ofServer(PostgresSession session, String slot) {
    PostgresPrerequisites found = new PostgresPrerequisites();
    if (session.version() < 10) {
      found.fail(
          "Postgres " + session.version() + " has no pgoutput.",
          "Upgrade to Postgres 10 or later.");
    } else {
      Map<String, String> settings = new HashMap<>();
      List<String> slots = new ArrayList<>();
      session.defer(SETTINGS, row -> settings.put(row.getString(1), row.getString(2)));
      session.defer(
          "SELECT slot_name FROM pg_replication_slots", row -> slots.add(row.getString(1)));
      Role role =
          session
              .first(
                  ROLE,
                  row ->
                      new Role(
                          PostgresSql.name(row.getString(1)), row.getBoolean(2), row.getString(3)))
              .orElseThrow();
      found.checkSettings(settings);
      found.checkRole(role);
      found.checkSlots(
          slots, slot, Integer.parseInt(requireNonNull(settings.get("max_replication_slots"))));
    }
    return found;
  }

  /** Whether the user may read the columns that are replicated, in all rows. */
  public static PostgresPrerequisites ofTables(
      PostgresSession session, ReplicationSettings settings, List<CapturedTable> tables) {
    PostgresPrerequisites found = new PostgresPrerequisites();
    // Without a first backfill, a table is read only after DDL or for large values.
    (settings.backfillNewTables() ? found.problems : found.warnings)
        .addAll(CapturedTable.accessProblems(session, tables));
    return found;
  }

  /**
   * Opens a replication connection without starting it, and throws if the stream could not continue
   * from the stored position. The position is read after the slot, since a running pipeline
   * advances it first.
   */
  public static void tryStream(
      PostgresSession session, ReplicationSettings settings, Supplier<SourceOffset> stored) {
    try (WalStream stream = WalStream.connect(settings.sessions())) {
      ReplicationSlot slot = ReplicationSlot.read(session, settings.slot()).orElse(null);
      SourceOffset known = stored.get();
      if (known.lsn() != 0) {
        // A pipeline that holds the slot knows what it has sent, and has checked that.
        boolean running = slot != null && slot.pid() != 0;
        var unused =
            new ContinuityCheck(
                    settings, session, stream, stream.timeline(), ServerStart.read(session), slot)
                .acceptsGap(known, running);
      }
      MarkerCheck.require(session, stream);
    }
  }

  boolean isOfStandby() {
    return problems.stream().anyMatch(StandbyException.class::isInstance);
  }

  private static final class StandbyException extends ActionableException {
    private static final long serialVersionUID = 1;

    StandbyException() {
      super(
          "This Postgres server is a standby.",
          "Point DATABASE_URL or DB_HOST (database.hostname) at the primary.");
    }
  }

  /** Logs each warning once, and throws all problems as one. */
  void enforce() {
    warnings.stream()
        .map(ActionableException::getMessage)
        .filter(LOGGED::add)
        .forEach(text -> LOG.warn("{}", text));
    if (!problems.isEmpty()) {
      throw ActionableException.combine(problems);
    }
  }

  private void checkSettings(Map<String, String> settings) {
    String level = settings.get("wal_level");
    if (!"logical".equals(level)) {
      alterSystem("Postgres runs with wal_level=" + level + ".", "", "wal_level = logical");
    }
    if ("0".equals(settings.get("max_wal_senders"))) {
      alterSystem("Postgres runs with max_wal_senders=0.", "", "max_wal_senders = 10");
    }
    if ("true".equals(settings.get("in_recovery"))) {
      problems.add(new StandbyException());
    }
    blocksCommits(settings.getOrDefault("synchronous_standby_names", "")).ifPresent(problems::add);
    if ("-1".equals(settings.get("max_slot_wal_keep_size"))) {
      warnings.add(
          new ActionableException(
              "max_slot_wal_keep_size is not set, so WAL can fill the disk of Postgres while Walhouse is stopped.",
              "With a size that the disk can spare, run: ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();"));
    }
  }

  private void checkRole(Role role) {
    if (!role.replicates() && !"t".equals(role.hasRdsRole())) {
      problems.add(
          ActionableException.fixedInPostgres(
              "The user " + role.name() + " may not replicate.",
              "Run:",
              role.hasRdsRole() == null
                  ? "ALTER ROLE " + role.name() + " REPLICATION"
                  : "GRANT rds_replication TO " + role.name()));
    }
  }

  private void checkSlots(List<String> slots, String slot, int most) {
    if (!slots.contains(slot) && slots.size() >= most) {
      alterSystem(
          "All " + most + " replication slots are taken.",
          "Drop a slot that is no longer used, or raise the limit. ",
          "max_replication_slots = " + (most + 5));
    }
  }

  private void fail(String what, String fix) {
    problems.add(new ActionableException(what, fix));
  }

  private void alterSystem(String what, String advice, String assignment) {
    String sql = "ALTER SYSTEM SET " + assignment;
    problems.add(
        new ActionableException(
                what + " A change takes a restart.",
                advice + "Run: " + sql + "; then restart Postgres.")
            .withScript(ActionableException.Server.POSTGRES, sql));
  }

  /** This problem can arise while Walhouse streams, with a reload of the server's settings. */
  static Optional<ActionableException> blocksCommits(PostgresSession session) {
    return blocksCommits(session.text("SHOW synchronous_standby_names"));
  }

  private static Optional<ActionableException> blocksCommits(String standbys) {
    return Pattern.compile("[\\s,()\"]+")
        .splitAsStream(standbys)
        .filter(name -> name.equals("*") || name.equalsIgnoreCase(APPLICATION_NAME))
        .findAny()
        .map(
            name ->
                new ActionableException(
                    "synchronous_standby_names = '"
                        + standbys
                        + "' would make the application's commits wait for Walhouse.",
                    "List the real standbys by name in synchronous_standby_names."));
  }
}
