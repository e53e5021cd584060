package io.walhouse.standalone.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/** Backfill jobs as lines of text. */
final class JobListText {
  private JobListText() {}

  static boolean isUnderWay(JsonNode job) {
    return Set.of("pending", "running").contains(job.path("status").asText());
  }

  private static int width(List<JsonNode> jobs, String field) {
    return jobs.stream().mapToInt(job -> job.path(field).asText().length()).reduce(5, Math::max);
  }

  static String of(List<JsonNode> jobs) {
    if (jobs.isEmpty()) {
      return "No backfill jobs.\n";
    }
    String line =
        "%-" + width(jobs, "id") + "s %-" + width(jobs, "source_table") + "s  %-9s  %8s  %s";
    StringJoiner text =
        new StringJoiner("\n", "", "\n")
            .add(line.formatted("ID", "TABLE", "STATUS", "PROGRESS", "ROWS"));
    for (JsonNode job : jobs) {
      long processed = job.path("processed_rows").asLong();
      String rows =
          (processed == 0 && !job.path("status").asText().equals("completed")
                  ? "none read yet"
                  : String.format(
                      Locale.ROOT, "%,d of %,d", processed, job.path("total_rows").asLong()))
              + "  "
              + job.path("error_message").asText("");
      text.add(
          line.formatted(
              job.path("id").asText(),
              job.path("source_table").asText(),
              job.path("status").asText(),
              job.path("progress_percent").asText() + "%",
              rows.strip()));
    }
    return text.toString();
  }
}
