package io.walhouse.standalone.status;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The JSON of a {@link StatusReport} or a {@link ClusterReport}, for a terminal. */
public final class StatusText {
  private static final int NOTES_SHOWN = 5;
  private static final List<String> COUNTS =
      List.of("copied", "inserted", "updated", "deleted", "rows_per_second");

  private StatusText() {}

  /** {@code jobs} is the text for the backfills, or empty. */
  public static String of(JsonNode report, String jobs) {
    return Stream.of(
            trouble(troubleTitle(report), report.path("trouble")),
            paragraphs(report.path("held"), StatusText::hold),
            paragraphs(report.at("/stored_dead_letters/topics"), StatusText::deadLetters),
            trouble(
                "The changed mapper is refused, and the old one stays in force",
                report.path("mapper_problem")),
            left(report.path("left")),
            figure(report, "State", "state", JsonNode::asText)
                + figure(report, "Lag", "lag_seconds", lag -> lag.asLong() + " s")
                + figure(report, "Lag in WAL", "lag_bytes", StatusText::bytes)
                + figure(report, "Retained WAL", "retained_wal_bytes", StatusText::bytes)
                + figure(report, "Rows per second", "rows_per_second", StatusText::count)
                + figure(report, "Dead letters", "dead_letters", n -> count(n) + " since the start")
                + figure(report, "Source tables", "source_tables", all -> "" + all.size()),
            report.has("trouble")
                ? ""
                : trouble(
                    "Last error, over since " + time(report.at("/last_trouble/time")),
                    report.path("last_trouble")),
            lines(report.path("sources").valueStream(), StatusText::source),
            lines(report.path("connectors").valueStream(), StatusText::connector),
            tables(report.path("tables")),
            jobs,
            notes(
                "Schema changes",
                report.path("schema_changes"),
                change -> change.path("table").asText() + ": " + change.path("summary").asText()),
            notes("Warnings", report.path("warnings"), note -> note.path("text").asText()))
        .filter(part -> !part.isEmpty())
        .map(String::stripTrailing)
        .collect(Collectors.joining("\n\n"))
        // A table's name, or a row in a warning, could hold a terminal's control codes.
        .replaceAll("[\\p{Cc}&&[^\\n]]", "?");
  }

  private static String figure(
      JsonNode report, String label, String field, Function<JsonNode, String> text) {
    return report.has(field) ? "%-17s".formatted(label) + text.apply(report.get(field)) + "\n" : "";
  }

  private static String hold(JsonNode hold) {
    long waiting = hold.path("waiting_changes").asLong();
    return "Table %s%s is held since %s%s%s\n  Cause: %s%s\n  Fix:   %s"
        .formatted(
            hold.path("table").asText(),
            hold.has("connector") ? " of " + hold.path("connector").asText() : "",
            time(hold.path("since")),
            hold.has("destination") ? ", on its way to " + hold.path("destination").asText() : "",
            waiting == 0 ? "" : ". Waiting changes: " + count(hold.path("waiting_changes")),
            hold.path("what").asText(),
            hold.has("row") ? " (" + hold.path("row").asText() + ")" : "",
            hold.path("fix").asText());
  }

  private static String deadLetters(JsonNode topic) {
    return "Dead letters of %s: %s, the latest at %s\n  %s\n  Once the rows are back, run in ClickHouse: %s"
        .formatted(
            topic.path("topic").asText(),
            count(topic.path("count")),
            time(topic.path("time")),
            topic.path("error").asText(),
            topic.path("clear").asText());
  }

  private static String left(JsonNode tables) {
    return tables.isEmpty()
        ? ""
        : lines(
                tables.valueStream(),
                table ->
                    "Table "
                        + table.path("table").asText()
                        + (table.has("connector") ? " of " + table.path("connector").asText() : "")
                        + " has left the pipeline.")
            + "\n  Fix:   "
            + tables.at("/0/fix").asText();
  }

  private static String troubleTitle(JsonNode report) {
    return switch (report.path("state").asText()) {
      case "failed" ->
          (report.has("exited") ? "Walhouse is not running. It" : "Walhouse")
              + " failed at "
              + time(report.at("/trouble/time"));
      case "starting" -> "The start is waiting";
      default -> "Replication is waiting";
    };
  }

  private static String trouble(String title, JsonNode trouble) {
    String fix = trouble.path("cure").asText();
    return trouble.isMissingNode()
        ? ""
        : title
            + "\n  Cause: "
            + trouble.path("what").asText()
            + (fix.isEmpty() ? "" : "\n  Fix:   " + fix);
  }

  private static String source(JsonNode source) {
    return "Source %s: %s%s%s. %s"
        .formatted(
            source.path("name").asText(),
            source.path("state").asText(),
            source.has("lag_seconds") ? ", lag " + source.path("lag_seconds").asLong() + " s" : "",
            source.has("retained_wal_bytes")
                ? ", " + bytes(source.path("retained_wal_bytes")) + " of WAL retained"
                : "",
            source.at("/trouble/what").asText())
        .strip();
  }

  private static String name(JsonNode table) {
    return table.path("name").asText()
        + (table.has("connector") ? " from " + table.path("connector").asText() : "");
  }

  private static String connector(JsonNode connector) {
    return "Connector %s: %s, %d task(s). %s"
        .formatted(
            connector.path("name").asText(),
            connector.path("state").asText(),
            connector.path("tasks").asInt(),
            connector.path("error").asText())
        .strip();
  }

  private static String tables(JsonNode tables) {
    if (tables.isEmpty()) {
      return "";
    }
    int width = tables.valueStream().mapToInt(table -> name(table).length()).reduce(5, Math::max);
    return row(
            width,
            "TABLE",
            field -> field.replace("_per_second", "/s").toUpperCase(Locale.ROOT),
            "STATE")
        + "\n"
        + lines(
            tables.valueStream(),
            table ->
                row(
                    width,
                    name(table),
                    field -> count(table.path(field)),
                    table.path("state").asText()));
  }

  private static String row(int width, String table, Function<String, String> cell, String state) {
    return table
        + " ".repeat(width - table.length())
        + COUNTS.stream().map(cell).map(" %12s"::formatted).collect(Collectors.joining())
        + "  "
        + state;
  }

  private static String notes(String title, JsonNode notes, Function<JsonNode, String> text) {
    int more = notes.size() - NOTES_SHOWN;
    return notes.isEmpty()
        ? ""
        : title
            + "\n"
            + lines(
                notes.valueStream().limit(NOTES_SHOWN),
                note ->
                    "  "
                        + time(note.path("time"))
                        + "  "
                        + text.apply(note).replaceAll("\\s+", " "))
            + (more > 0 ? "\n  " + more + " more are on the page, and in --json." : "");
  }

  private static String paragraphs(JsonNode items, Function<JsonNode, String> paragraph) {
    return items.valueStream().map(paragraph).collect(Collectors.joining("\n\n"));
  }

  private static String lines(Stream<JsonNode> items, Function<JsonNode, String> line) {
    return items.map(line).collect(Collectors.joining("\n"));
  }

  private static Instant time(JsonNode millis) {
    return Instant.ofEpochMilli(millis.asLong()).truncatedTo(ChronoUnit.SECONDS);
  }

  private static String count(JsonNode number) {
    return String.format(Locale.ROOT, "%,d", number.asLong());
  }

  private static String bytes(JsonNode number) {
    long bytes = number.asLong();
    int power = Math.min(4, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
    return power == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), "KMGT".charAt(power - 1));
  }
}
