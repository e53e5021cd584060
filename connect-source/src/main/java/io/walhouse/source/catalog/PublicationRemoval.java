package io.walhouse.source.catalog;

import io.walhouse.source.api.PublicationReport;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Decides whether a publication may be dropped together with its pipeline. */
public final class PublicationRemoval {

  /** Only a running WAL sender shows its publications, in the command that started it. */
  private static final String POSSIBLE_READERS =
      """
      SELECT slot_name FROM pg_replication_slots LEFT JOIN pg_stat_activity ON pid = active_pid
      WHERE database = current_database() AND plugin = 'pgoutput'
        AND NOT coalesce(query LIKE 'START_REPLICATION%%)'
                         AND strpos(lower(translate(substring(query FROM 'publication_names.*'), '"''', '')),
                                    lower(translate(%s, '"''', ''))) = 0, false)
      ORDER BY 1
      """;

  private PublicationRemoval() {}

  /**
   * {@code leaving} are the slots that are dropped too. Empty if the publication does not exist.
   */
  public static Optional<PublicationReport> plan(
      PostgresSession session, String name, Set<String> leaving) {
    String literal = PostgresSql.literal(name);
    List<String> readers =
        session.list(POSSIBLE_READERS.formatted(literal), row -> row.getString(1)).stream()
            .filter(slot -> !leaving.contains(slot))
            .toList();
    return session.first(
        "SELECT obj_description(oid, 'pg_publication'), pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = "
            + literal,
        row ->
            new PublicationReport(
                PublicationQueries.OWNER_COMMENT.equals(row.getString(1)),
                row.getBoolean(2),
                readers,
                statement(name)));
  }

  public static String statement(String name) {
    return "DROP PUBLICATION " + PostgresSql.name(name);
  }
}
