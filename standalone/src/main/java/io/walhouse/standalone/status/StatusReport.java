package io.walhouse.standalone.status;

import static java.util.Comparator.naturalOrder;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import io.walhouse.source.api.SlotReport;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What {@code GET /api/status} answers. Times are milliseconds since 1970, and null, which is left
 * out of the JSON, stands for what is not known.
 *
 * @param sources present if there are several. The state, lag and retained WAL above are then the
 *     worst of any.
 * @param trouble what holds the pipeline up now
 * @param lastTrouble what held it up last, with the time at which that was last seen
 */
@JsonNaming(SnakeCaseStrategy.class)
record StatusReport(
    String version,
    long time,
    long started,
    PipelineState state,
    @Nullable Double lagSeconds,
    @Nullable Long lagBytes,
    @Nullable Long retainedWalBytes,
    long rowsPerSecond,
    long deadLetters,
    @Nullable List<StatusReport.Source> sources,
    StatusReport.@Nullable Trouble trouble,
    StatusReport.@Nullable Trouble lastTrouble,
    List<HoldReport> held,
    List<StatusReport.Table> tables,
    List<JsonNode> jobs,
    List<StatusReport.Note> schemaChanges,
    List<StatusReport.Note> warnings) {

  /** {@code cure} is the fix. The name is a field of the public JSON. */
  record Trouble(long time, String what, String cure) {
    static Trouble now(String what, String fix) {
      return new Trouble(System.currentTimeMillis(), what, fix);
    }
  }

  /** One of several sources. */
  @JsonNaming(SnakeCaseStrategy.class)
  record Source(
      String name,
      PipelineState state,
      @Nullable Double lagSeconds,
      @Nullable Long lagBytes,
      @Nullable Long retainedWalBytes,
      @Nullable Trouble trouble) {
    static Source of(
        String name,
        PipelineState state,
        @Nullable Double lagSeconds,
        @Nullable SlotReport slot,
        @Nullable Trouble trouble) {
      return new Source(
          name,
          state,
          lagSeconds,
          slot == null ? null : slot.lagBytes(),
          slot == null ? null : slot.retainedBytes(),
          trouble);
    }

    /** Null if no source knows the figure. */
    static <T extends Comparable<T>> @Nullable T highest(
        List<Source> sources, Function<Source, @Nullable T> figure) {
      return sources.stream().map(figure).filter(Objects::nonNull).max(naturalOrder()).orElse(null);
    }
  }

  /**
   * What ClickHouse has confirmed since the process started. {@code connector} is null for a single
   * source.
   */
  @JsonNaming(SnakeCaseStrategy.class)
  record Table(
      @Nullable String connector,
      String name,
      long copied,
      long inserted,
      long updated,
      long deleted,
      @Nullable Long lastChange) {}

  record Note(long time, String text) {}
}
