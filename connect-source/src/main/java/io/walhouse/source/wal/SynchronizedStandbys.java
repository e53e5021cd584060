package io.walhouse.source.wal;

import io.walhouse.source.postgres.Lsn;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;

/**
 * The standbys that must have received a change before Postgres streams it from a failover slot.
 */
public record SynchronizedStandbys(PostgresSession session, String slot) {
  private static final String LISTED =
      """
      SELECT name FROM unnest(string_to_array(
        translate(lower(current_setting('synchronized_standby_slots')), ' "', ''), ',')) name
      WHERE (SELECT failover FROM pg_replication_slots WHERE slot_name = %s)
      """;

  /** Their physical slots. */
  public List<String> names() {
    return where("true");
  }

  /** Those that may lack WAL before this position. */
  public List<String> behind(long lsn) {
    return where(
        "NOT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = name AND restart_lsn >= '%s')"
            .formatted(Lsn.format(lsn)));
  }

  /** Whether this server was one of those standbys before its promotion. */
  public boolean wasAmong(List<String> names) {
    if (names.isEmpty() || session.version() < 17) {
      return false;
    }
    // A cluster manager may clear the setting when it promotes.
    String own = session.text("SHOW primary_slot_name");
    return own.isEmpty() || names.contains(own);
  }

  private List<String> where(String condition) {
    return session.version() < 17
        ? List.of()
        : session.list(
            LISTED.formatted(PostgresSql.literal(slot)) + " AND " + condition,
            row -> row.getString(1));
  }
}
