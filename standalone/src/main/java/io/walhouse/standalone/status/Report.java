package io.walhouse.standalone.status;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code GET /api/status} answers. Times are milliseconds since 1970, and null, which is left
 * out of the JSON, stands for what is not known.
 *
 * @param trouble what holds the pipeline up now
 * @param lastTrouble what did so last, when it was last seen
 */
@JsonNaming(SnakeCaseStrategy.class)
public record Report(
    String version,
    long time,
    long started,
    Phase state,
    @Nullable Double lagSeconds,
    @Nullable Long lagBytes,
    @Nullable Long retainedWalBytes,
    long rowsPerSecond,
    long deadLetters,
    Report.@Nullable Trouble trouble,
    Report.@Nullable Trouble lastTrouble,
    List<Report.Table> tables,
    List<JsonNode> jobs,
    List<Report.Note> schemaChanges,
    List<Report.Note> warnings) {

  public record Trouble(long time, String what, String cure) {
    static Trouble now(String what, String cure) {
      return new Trouble(System.currentTimeMillis(), what, cure);
    }
  }

  /** What ClickHouse has confirmed since the process started. */
  @JsonNaming(SnakeCaseStrategy.class)
  public record Table(
      String name,
      long copied,
      long inserted,
      long updated,
      long deleted,
      @Nullable Long lastChange) {}

  public record Note(long time, String text) {}
}
