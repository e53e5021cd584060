package io.walhouse.diagnostics.visibility;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.diagnostics.DeployedPipeline;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.source.SourceAdmin;
import io.walhouse.source.SourceConfig;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The wait for one source, until queries in ClickHouse see all that was committed before it began.
 */
public final class VisibilityWait {

  private static final Polling POLLING = Polling.every(Duration.ofMillis(100));
  private static final int NAMES_SHOWN = 5;

  private final DeployedPipeline pipeline;
  private final Consumer<String> status;
  private final CommitBarrier barrier;

  /** {@code status} is told what is being waited for, in whole sentences. */
  public VisibilityWait(DeployedPipeline pipeline, Consumer<String> status)
      throws InterruptedException {
    if (pipeline.usesKafka() && pipeline.flattens()) {
      throw new ActionableException(
          "A transform flattens the records, so nothing tells when they have arrived.",
          "Remove that transform.");
    }
    this.pipeline = pipeline;
    this.status = status;
    SourceAdmin postgres = new SourceAdmin(new SourceConfig(pipeline.sourceSettings()));
    barrier = poll(() -> Optional.of(new CommitBarrier(pipeline, postgres::writeMarker)), status);
  }

  /**
   * Waits until the source knows the tables as they were at the start, and returns its state. That
   * also lists the tables that wait to be published.
   */
  public StateReport awaitSource() throws InterruptedException {
    StateReport state =
        poll(
            () -> {
              status.accept(
                  "The source has not stored a position after the call. It is stopped or behind.");
              return Optional.of(pipeline.offset())
                  .filter(barrier::isInCatalog)
                  .map(StoredOffset::state);
            },
            status);
    Map<Long, TableReport> tables = new LinkedHashMap<>();
    state.tables().forEach(table -> tables.put(table.oid(), table));
    for (JobReport job : activeJobs(state).values()) {
      tables.putIfAbsent(
          job.table(),
          new TableReport(job.table(), job.name(), job.name(), job.key(), false, "", Map.of()));
    }
    return new StateReport(
        state.revision(),
        state.epoch(),
        state.resyncPending(),
        List.copyOf(tables.values()),
        state.jobs(),
        state.holds(),
        state.left());
  }

  /**
   * Returns the question whether some of the tables from {@link #awaitSource} are visible. Asking
   * throws if one of them is held.
   */
  public Polling.Probe<Boolean> of(List<TableReport> tables) {
    List<TableReport> pending = new ArrayList<>(tables);
    Set<TableName> names =
        tables.stream()
            .flatMap(table -> Stream.of(table.name(), table.firstName()))
            .collect(toSet());
    return () -> {
      if (pending.isEmpty()) {
        return true;
      }
      Optional<List<TableReport>> late =
          unlessDown(() -> Optional.of(late(pending, names)), status);
      late.ifPresent(
          left -> {
            pending.clear();
            pending.addAll(left);
          });
      return pending.isEmpty();
    };
  }

  private List<TableReport> late(List<TableReport> tables, Set<TableName> names) {
    StoredOffset offset = pipeline.offset();
    Map<Long, JobReport> jobs = activeJobs(offset.state());
    List<Long> sent =
        tables.stream().map(TableReport::oid).filter(oid -> !jobs.containsKey(oid)).toList();
    Set<Long> inKafka = barrier.stillInKafka(offset, sent);
    Set<Long> frozen = pipeline.sinkProgress().frozen();
    // Last, because a change counts as written once it is in the backlog of a held table.
    for (TableHold hold : pipeline.holds()) {
      if (names.contains(hold.table())) {
        throw new HeldTableException(hold);
      }
    }
    List<TableReport> late = new ArrayList<>();
    List<String> reasons = new ArrayList<>();
    for (TableReport table : tables) {
      JobReport job = jobs.get(table.oid());
      String reason = null;
      if (job != null) {
        reason = job.status() == JobStatus.PAUSED ? " has a paused backfill." : " is being copied.";
      } else if (inKafka.contains(table.oid()) && pipeline.sinkTakes(table)) {
        reason = " has records in Kafka that the sink has not written.";
      } else if (frozen.contains(table.oid())) {
        reason = " has a view that is frozen until a backfill ends.";
      }
      if (reason != null) {
        late.add(table);
        reasons.add(table.name() + reason);
      }
    }
    if (!late.isEmpty()) {
      status.accept(
          reasons.stream().limit(NAMES_SHOWN).collect(joining(" "))
              + (late.size() > NAMES_SHOWN ? " In all, " + late.size() + " tables are late." : ""));
    }
    return late;
  }

  private static Map<Long, JobReport> activeJobs(StateReport state) {
    return state.jobs().stream()
        .filter(job -> job.status().isActive())
        .collect(Collectors.toMap(JobReport::table, job -> job));
  }

  private static <T> T poll(Supplier<Optional<T>> question, Consumer<String> status)
      throws InterruptedException {
    return POLLING.untilPresent(() -> unlessDown(question, status)).orElseThrow();
  }

  /** The pipeline outlasts an outage of ClickHouse, and so does the wait. */
  private static <T> Optional<T> unlessDown(
      Supplier<Optional<T>> question, Consumer<String> status) {
    try {
      return question.get();
    } catch (ServerUnavailableException e) {
      status.accept(String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }
}
