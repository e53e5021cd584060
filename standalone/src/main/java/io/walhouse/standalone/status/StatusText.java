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
  private static final List<String> COUNTS = List.of("copied", "inserted", "updated", "deleted");

  private StatusText() {}

  /** {@code jobs} is the text for the backfills, or empty. */
  public static String of(JsonNode report, String jobs) {
    return Stream.of(
            report
                .path("held")
                .valueStream()
                .map(StatusText::hold)
                .collect(Collectors.joining("\n\n")),
            figure(report, "State", "state", JsonNode::asText)
                + figure(report, "Lag", "lag_seconds", lag -> lag.asLong() + " s")
                + figure(report, "Lag in WAL", "lag_bytes", StatusText::bytes)
                + figure(report, "Retained WAL", "retained_wal_bytes", StatusText::bytes)
                + figure(report, "Rows per second", "rows_per_second", StatusText::count)
                + figure(report, "Dead letters", "dead_letters", n -> count(n) + " since the start")
                + figure(report, "Source tables", "source_tables", all -> "" + all.size()),
            report.has("trouble")
                ? trouble("Held up", report.path("trouble"))
                : trouble("Last error", report.path("last_trouble")),
            lines(report.path("sources").valueStream(), StatusText::source),
            lines(report.path("connectors").valueStream(), StatusText::connector),
            tables(report.path("tables")),
            jobs,
            notes("Schema changes", report.path("schema_changes")),
            notes("Warnings", report.path("warnings")))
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

  private static String trouble(String title, JsonNode trouble) {
    return trouble.isMissingNode()
        ? ""
        : String.join(
            "\n  ",
            title + " at " + time(trouble.path("time")),
            trouble.path("what").asText(),
            trouble.path("cure").asText());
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
    return row(width, "TABLE", name -> name.toUpperCase(Locale.ROOT))
        + "\n"
        + lines(
            tables.valueStream(),
            table -> row(width, name(table), name -> count(table.path(name))));
  }

  private static String row(int width, String table, Function<String, String> cell) {
    return table
        + " ".repeat(width - table.length())
        + COUNTS.stream().map(cell).map(" %12s"::formatted).collect(Collectors.joining());
  }

  private static String notes(String title, JsonNode notes) {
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
                        + note.path("text").asText().replaceAll("\\s+", " "));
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
