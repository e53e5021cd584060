package io.walhouse.standalone.verify;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The outcomes of a verification. {@code error} is what kept it from starting. */
public record Report(Outcome.Status status, List<Outcome> tables, @Nullable String error) {
  private static final int EXAMPLES = 20;

  public static Report of(List<Outcome> tables) {
    return new Report(
        tables.stream()
            .map(Outcome::status)
            .max(Comparator.naturalOrder())
            .orElse(Outcome.Status.UNKNOWN),
        tables,
        null);
  }

  public static Report failed(String error) {
    return new Report(Outcome.Status.UNKNOWN, List.of(), error);
  }

  public String text() {
    return tables.stream().map(Report::text).collect(joining())
        + switch (status) {
          case EQUAL -> "ClickHouse matches Postgres.";
          case REPAIRED -> "ClickHouse matches Postgres after the repair.";
          case DIFFERENT -> "ClickHouse differs from Postgres.";
          case UNKNOWN -> "Could not tell whether ClickHouse matches Postgres.";
        };
  }

  private static String text(Outcome outcome) {
    StringJoiner lines = new StringJoiner("\n  ", "", "\n");
    String counts =
        outcome.differences().isEmpty()
            ? ""
            : String.format(
                Locale.ROOT,
                "; %,d missing, %,d extra, %,d differing",
                outcome.missing(),
                outcome.extra(),
                outcome.differing());
    lines.add(
        (outcome.connector() == null ? "" : outcome.connector() + ":")
            + outcome.table()
            + (outcome.destination() == null ? "" : " -> " + outcome.destination())
            + ": "
            + outcome.status()
            + (outcome.status() == Outcome.Status.UNKNOWN ? "" : ", " + rows(outcome.rows()))
            + counts);
    outcome.differences().stream()
        .limit(EXAMPLES)
        .forEach(
            row ->
                lines.add(
                    "%-9s  %s%s"
                        .formatted(
                            row.kind(),
                            row.key(),
                            row.columns().isEmpty()
                                ? ""
                                : "  in " + String.join(", ", row.columns()))));
    if (outcome.differences().size() > EXAMPLES) {
      lines.add(outcome.complete() ? "and more" : "and too many more to count");
    }
    if (outcome.kept() > 0) {
      lines.add(
          "It keeps "
              + rows(outcome.kept())
              + " that this table does not have, as it is meant to.");
    }
    outcome.notes().forEach(lines::add);
    if (outcome.error() != null) {
      lines.add(outcome.error());
    }
    return lines.toString();
  }

  private static String rows(long count) {
    return String.format(Locale.ROOT, count == 1 ? "%d row" : "%,d rows", count);
  }
}
