package io.walhouse.standalone.status;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import io.walhouse.contract.Op;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.sink.host.SinkStatus;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A destination in the status' JSON, with the rows that ClickHouse has confirmed since the process
 * started.
 *
 * @param connector the source's name, where there are several
 */
@JsonNaming(SnakeCaseStrategy.class)
record TableStatus(
    @Nullable String connector,
    String name,
    TableStatus.State state,
    long rowsPerSecond,
    long copied,
    long inserted,
    long updated,
    long deleted,
    @Nullable Long lastChange) {

  enum State {
    HELD,
    LEFT,
    BACKFILL_PAUSED,
    COPYING,
    /** Its whole pipeline is not flowing. */
    WAITING,
    STREAMING;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Includes the held tables that have no destination yet. */
  static Stream<TableStatus> of(
      PipelineStatus pipeline, @Nullable String connector, ToLongFunction<String> rates) {
    List<SinkStatus.Written> destinations = pipeline.sink().destinations();
    Stream<TableStatus> unwritten =
        pipeline.holds().stream()
            .filter(hold -> destinations.stream().noneMatch(written -> holds(hold, written)))
            .map(hold -> requireNonNullElse(hold.destination(), hold.table().toString()))
            .distinct()
            .map(name -> new TableStatus(connector, name, State.HELD, 0, 0, 0, 0, 0, null));
    return Stream.concat(
        unwritten,
        destinations.stream()
            .map(
                written ->
                    new TableStatus(
                        connector,
                        PipelineStatus.name(written),
                        state(pipeline, written),
                        pipeline.state() == PipelineState.FAILED
                            ? 0
                            : rates.applyAsLong(PipelineStatus.name(written)),
                        PipelineStatus.rows(written, Op.READ),
                        PipelineStatus.rows(written, Op.INSERT),
                        PipelineStatus.rows(written, Op.UPDATE),
                        PipelineStatus.rows(written, Op.DELETE),
                        written.lastCommitMicros() == 0
                            ? null
                            : written.lastCommitMicros() / 1000)));
  }

  private static State state(PipelineStatus pipeline, SinkStatus.Written written) {
    if (pipeline.holds().stream().anyMatch(hold -> holds(hold, written))) {
      return State.HELD;
    }
    if (pipeline.left().stream().anyMatch(table -> fills(table, written))) {
      return State.LEFT;
    }
    if (!pipeline.state().isReady()) {
      return State.WAITING;
    }
    return switch (PipelineState.ofBackfills(
        pipeline.jobs().stream()
            .filter(job -> job.status().isActive() && fills(job.name(), written))
            .toList())) {
      case COPYING -> State.COPYING;
      case BACKFILL_PAUSED -> State.BACKFILL_PAUSED;
      default -> State.STREAMING;
    };
  }

  private static boolean holds(TableHold hold, SinkStatus.Written written) {
    return hold.destination() == null
        ? fills(hold.table(), written)
        : PipelineStatus.name(written).equals(hold.destination());
  }

  private static boolean fills(TableName table, SinkStatus.Written written) {
    return written.sources().contains(table.toString());
  }
}
