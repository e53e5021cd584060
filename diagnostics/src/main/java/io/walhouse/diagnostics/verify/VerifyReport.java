package io.walhouse.diagnostics.verify;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The outcomes of a verification. {@code error} is what kept it from starting. */
public record VerifyReport(
    VerifyOutcome.Status status, List<VerifyOutcome> tables, @Nullable String error) {
  private static final int EXAMPLES = 20;

  public static VerifyReport of(List<VerifyOutcome> tables) {
    return new VerifyReport(
        tables.stream()
            .map(VerifyOutcome::status)
            .filter(status -> status != VerifyOutcome.Status.LEFT)
            .max(Comparator.naturalOrder())
            .orElse(VerifyOutcome.Status.UNKNOWN),
        tables,
        null);
  }

  public static VerifyReport failed(String error) {
    return new VerifyReport(VerifyOutcome.Status.UNKNOWN, List.of(), error);
  }

  public String text() {
    List<String> left =
        tables.stream()
            .filter(table -> table.status() == VerifyOutcome.Status.LEFT)
            .map(VerifyOutcome::table)
            .toList();
    String matches =
        left.isEmpty()
            ? "ClickHouse matches Postgres"
            : "Tables that have left the pipeline were not compared: "
                + String.join(", ", left)
                + ". The others match";
    return tables.stream().map(VerifyReport::text).collect(joining())
        + switch (status) {
          case EQUAL -> matches + ".";
          case REPAIRED -> matches + " after the repair.";
          case DIFFERENT -> "ClickHouse differs from Postgres.";
          case UNKNOWN, LEFT -> "Could not tell whether ClickHouse matches Postgres.";
        };
  }

  private static String text(VerifyOutcome outcome) {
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
            + (outcome.status() == VerifyOutcome.Status.UNKNOWN
                    || outcome.status() == VerifyOutcome.Status.LEFT
                ? ""
                : ", " + rows(outcome.rows()))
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
