package io.walhouse.source.pipeline;

import io.walhouse.contract.Problem;
import io.walhouse.source.postgres.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What the server must offer before anything is created on it. */
public final class Prerequisites {
  public static final String APPLICATION_NAME = "walhouse";

  private Prerequisites() {}

  public static List<Problem> check(Session session) {
    if (session.version() < 10) {
      return List.of(
          new Problem(
              "Postgres " + session.version() + " has no pgoutput.",
              "Upgrade to Postgres 10 or later."));
    }
    List<Problem> problems = new ArrayList<>();
    String level = session.text("SHOW wal_level");
    if (!level.equals("logical")) {
      problems.add(
          new Problem(
              "Postgres runs with wal_level=" + level + ".",
              "Run: ALTER SYSTEM SET wal_level = logical; then restart Postgres."));
    }
    if (isStandby(session)) {
      problems.add(
          new Problem(
              "This Postgres server is a standby.",
              "Point DB_HOST (database.hostname) at the primary."));
    }
    waitingCommits(session).ifPresent(problems::add);
    return problems;
  }

  /** This one can arise while Walhouse streams, with a reload of the server's settings. */
  static Optional<Problem> waitingCommits(Session session) {
    String standbys = session.text("SHOW synchronous_standby_names");
    return Pattern.compile("[\\s,()\"]+")
        .splitAsStream(standbys)
        .filter(name -> name.equals("*") || name.equalsIgnoreCase(APPLICATION_NAME))
        .findAny()
        .map(
            name ->
                new Problem(
                    "synchronous_standby_names = '"
                        + standbys
                        + "' would make the application's commits wait for Walhouse.",
                    "List the real standbys by name in synchronous_standby_names."));
  }

  static boolean isStandby(Session session) {
    return session.text("SELECT pg_is_in_recovery()").equals("t");
  }
}
