package io.walhouse.standalone.status;

import static java.util.Comparator.naturalOrder;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.source.api.SlotReport;
import io.walhouse.source.api.StateReport;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What {@code GET /api/status} answers. Times are milliseconds since 1970, and null, which is left
 * out of the JSON, stands for what is not known.
 *
 * @param deadLetters since the process started
 * @param sources present if there are several. The state, lag and retained WAL above are then the
 *     worst of any.
 * @param trouble what holds the pipeline up now
 * @param lastTrouble what held it up last, with the time at which that was last seen
 * @param mapperProblem why the mapper's file, as it is now, is not in force
 * @param omittedSchemaChanges how many statements are too old to be listed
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
    @Nullable StoredDeadLetters storedDeadLetters,
    @Nullable List<StatusReport.Source> sources,
    StatusReport.@Nullable Trouble trouble,
    StatusReport.@Nullable Trouble lastTrouble,
    List<HoldReport> held,
    List<StatusReport.LeftTable> left,
    StatusReport.@Nullable Trouble mapperProblem,
    List<TableStatus> tables,
    List<JsonNode> jobs,
    List<SchemaChangeReport> schemaChanges,
    long omittedSchemaChanges,
    List<StatusReport.Note> warnings) {

  /** {@code cure} is the fix. The name is a field of the public JSON. */
  record Trouble(long time, String what, String cure) {
    static Trouble now(String what, String fix) {
      return new Trouble(System.currentTimeMillis(), what, fix);
    }

    static Trouble of(ActionableException problem) {
      return now(
          problem.what() + (problem.row() == null ? "" : " (" + problem.row() + ")"),
          problem.fix());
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

  /** A table that is no longer replicated. {@code connector} is null for a single source. */
  record LeftTable(@Nullable String connector, String table, String fix) {
    static LeftTable of(@Nullable String connector, TableName table) {
      return new LeftTable(connector, table.toString(), StateReport.FIX_FOR_LEFT);
    }
  }

  record Note(long time, String text) {}
}
