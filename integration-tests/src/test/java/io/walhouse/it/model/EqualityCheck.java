package io.walhouse.it.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compares every value of every table, and logs all that is known of the rows that differ. */
record EqualityCheck(ClickHouseDatabase clickHouse, DebuggedHost walhouse, EventLog events) {
  private static final Pattern ID = Pattern.compile("\\bid='(-?\\d+)'");

  /** {@code table} is the name on both sides. */
  record Case(String table, PostgresDatabase postgres, Comparison comparison) {}

  Case of(PostgresDatabase postgres, String table, String rows) {
    return new Case(
        table,
        postgres,
        Comparison.ofQueries(
            postgres, "SELECT * FROM " + table, clickHouse, "SELECT * FROM " + rows));
  }

  void requireEqual(List<Case> cases, Duration grace) {
    List<String> failures = new ArrayList<>();
    for (Case one : cases) {
      try {
        one.comparison()
            .awaitEqual(
                failures.isEmpty() ? grace : Duration.ofSeconds(1), walhouse::assertHealthy);
      } catch (AssertionError e) {
        walhouse.assertHealthy();
        failures.add(e.getMessage());
        events.note("differences", e.getMessage(), evidence(one, e.getMessage()));
      }
    }
    assertThat(failures).as("tables that differ").isEmpty();
  }

  /** The rows as both servers store them, with transactions and versions. */
  private String evidence(Case one, String differences) {
    String ids =
        ID.matcher(differences)
            .results()
            .map(id -> id.group(1) + ", ")
            .distinct()
            .collect(joining("", " WHERE id IN (", "NULL) ORDER BY id"));
    return Stream.of(
            one.postgres()
                .query(
                    "SELECT 'Postgres', xmin, left(t::text, 200) FROM " + one.table() + " t" + ids),
            clickHouse.query(
                "SELECT 'ClickHouse', hex(toUInt64(bitShiftRight(_version, 40))), bitAnd(_version, 0xffffffffff), left(toString(tuple(* EXCEPT (body, _version))), 300) FROM "
                    + one.table()
                    + ids
                    + ", _version LIMIT 500"))
        .flatMap(List::stream)
        .map(row -> "\n  " + String.join(" ", row))
        .collect(joining());
  }
}
