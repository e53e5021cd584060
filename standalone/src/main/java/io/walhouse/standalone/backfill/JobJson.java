package io.walhouse.standalone.backfill;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A job as the backfill API shows it. The fields are those of Shirath, the replicator whose API
 * Walhouse keeps.
 */
public final class JobJson {
  private JobJson() {}

  /** One source's jobs. {@code connector} is null unless there are several sources. */
  public static List<JsonNode> latestFirst(List<JobReport> jobs, @Nullable String connector) {
    return jobs.stream()
        .sorted(Comparator.comparingInt(JobReport::id).reversed())
        .map(job -> of(job, connector))
        .toList();
  }

  /** The jobs of all sources, from the list of each. */
  public static List<JsonNode> merge(List<List<JsonNode>> sources) {
    return sources.size() == 1
        ? sources.get(0)
        : sources.stream()
            .flatMap(List::stream)
            .sorted(
                Comparator.comparing((JsonNode job) -> job.path("inserted_at").asText()).reversed())
            .toList();
  }

  /**
   * Each source counts its own jobs, so among several the id has the connector's name before it.
   */
  static JsonNode id(JobReport job, @Nullable String connector) {
    return connector == null
        ? JsonNodeFactory.instance.numberNode(job.id())
        : JsonNodeFactory.instance.textNode(connector + ":" + job.id());
  }

  /** The source's own number in an id of either form. */
  public static String number(String id) {
    return id.substring(id.lastIndexOf(':') + 1);
  }

  static JsonNode of(JobReport job, @Nullable String connector) {

    boolean completed = job.status() == JobStatus.COMPLETED;
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .<ObjectNode>set("id", id(job, connector))
            .put("source_table", job.name().brief())
            .put("dest_table", String.join(", ", job.destinations()))
            .put("primary_key", job.key().isEmpty() ? null : String.join(", ", job.key()))
            .put("status", name(job.status()))
            .put("total_rows", job.totalRows())
            .put("processed_rows", job.processedRows())
            .put(
                "progress_percent",
                completed
                    ? 100
                    : Math.min(999, 1000 * job.processedRows() / Math.max(1, job.totalRows()))
                        / 10.0);
    if (connector != null) {
      json.put("connector", connector);
    }
    String cursor = job.lastKey().isEmpty() ? null : String.join(", ", job.lastKey());
    if (cursor != null && cursor.matches("0|-?[1-9]\\d{0,18}")) {
      json.put("last_processed_id", new BigInteger(cursor));
    } else {
      json.put("last_processed_id", cursor);
    }
    return json.put("error_message", job.error())
        .put("inserted_at", time(job.created()))
        .put("updated_at", time(job.updated()));
  }

  static String name(JobStatus status) {
    return status.name().toLowerCase(Locale.ROOT);
  }

  private static String time(Instant instant) {
    return instant.truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
