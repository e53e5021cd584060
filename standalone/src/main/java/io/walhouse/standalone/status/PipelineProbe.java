package io.walhouse.standalone.status;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.source.PostgresSource;
import io.walhouse.source.api.BlockingTransaction;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.ReplicationLag;
import io.walhouse.source.api.SourceStatus;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.nats.NatsSourceTask;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's state from memory, and so answers during any outage. */
final class PipelineProbe {
  private static final int BEHIND_SECONDS = 30;

  /** A new mapper or a new hold restarts the engine, which must not fail a readiness probe. */
  private static final Duration RESTART_GRACE = Duration.ofSeconds(10);

  private static final SourceStatus NO_SOURCE =
      new SourceStatus(true, null, null, null, null, null);
  private static final SinkStatus NO_SINK =
      new SinkStatus(List.of(), 0, 0, 0, null, List.of(), 0, List.of());

  private final EmbeddedPipeline pipeline;
  private final ClickHouseWatch clickHouse;
  private final TableRates rates = new TableRates();
  private StatusReport.@Nullable Trouble failure;
  private @Nullable StateReport lastStored;
  private @Nullable PipelineStatus lastReady;
  private Instant graceEnd = Instant.MIN;

  /** Why no table's changes are flowing. */
  private record Condition(PipelineState state, StatusReport.@Nullable Trouble trouble) {
    static Condition of(PipelineState state, String what, String fix) {
      return new Condition(state, StatusReport.Trouble.now(what, fix));
    }
  }

  PipelineProbe(EmbeddedPipeline pipeline, ClickHouseWatch clickHouse) {
    this.pipeline = pipeline;
    this.clickHouse = clickHouse;
  }

  String name() {
    return pipeline.source().name();
  }

  boolean postgres() {
    return pipeline.source().isPostgresSource();
  }

  TableRates rates() {
    return rates;
  }

  synchronized void fail(ActionableException cause) {
    failure = StatusReport.Trouble.of(cause);
  }

  synchronized PipelineStatus read() {
    PipelineStatus status = current();
    if (status.state().isReady()) {
      lastReady = status;
      graceEnd = Instant.now().plus(RESTART_GRACE);
    } else if (status.state() != PipelineState.STARTING) {
      lastReady = null;
    }
    return lastReady != null && Instant.now().isBefore(graceEnd) ? lastReady : status;
  }

  private PipelineStatus current() {
    PostgresSource running = pipeline.postgres();
    SourceStatus source = running == null ? NO_SOURCE : running.status();
    SinkStatus started = pipeline.sinkStatus();
    SinkStatus sink = requireNonNullElse(started, NO_SINK);
    // A source that has stopped, or is starting again, has not lost its jobs and holds.
    StateReport stored = source.stored() != null ? source.stored() : lastStored;
    lastStored = stored;
    List<JobReport> jobs = stored == null ? List.of() : stored.jobs();
    List<TableHold> holds =
        Stream.concat(
                stored == null ? Stream.empty() : stored.holds().stream(), sink.holds().stream())
            .toList();
    Double lag = seconds(source.lag(), sink);
    ActionableException mapperProblem = pipeline.mapperProblem();
    Condition condition =
        Optional.ofNullable(failure)
            .map(trouble -> new Condition(PipelineState.FAILED, trouble))
            .or(() -> ofClickHouse(sink))
            .or(() -> ofSource(source, started != null))
            .orElseGet(() -> new Condition(flowing(holds, lag, jobs), null));
    return new PipelineStatus(
        name(),
        condition.state(),
        condition.trouble(),
        lag,
        source.slot(),
        jobs,
        holds,
        stored == null ? List.of() : stored.left(),
        mapperProblem == null ? null : StatusReport.Trouble.of(mapperProblem),
        sink);
  }

  private Optional<Condition> ofClickHouse(SinkStatus sink) {
    SinkStatus.Trouble trouble = sink.trouble();
    if (trouble != null) {
      return Optional.of(
          Condition.of(
              trouble.retrying() ? PipelineState.WAITING : PipelineState.FAILED,
              trouble.what(),
              trouble.cure()));
    }
    ConnectException offsetFailure = pipeline.offsetFailure();
    if (offsetFailure != null) {
      return Optional.of(
          Condition.of(
              PipelineState.WAITING,
              offsetFailure.getMessage() + " The offset is not stored, so Postgres keeps its WAL.",
              "Walhouse goes on by itself once it can read and write _walhouse_offsets."));
    }
    return Optional.ofNullable(clickHouse.silence())
        .map(silence -> new Condition(PipelineState.WAITING, silence));
  }

  private Optional<Condition> ofSource(SourceStatus source, boolean sinkStarted) {
    BlockingTransaction blocker = source.blocker();
    if (blocker != null) {
      return Optional.of(Condition.of(PipelineState.STARTING, blocker.what(), blocker.fix()));
    }
    String waitingFor = source.waitingFor();
    if (!sinkStarted
        || (postgres() && (source.starting() || (source.stored() == null && waitingFor == null)))) {
      return Optional.of(new Condition(PipelineState.STARTING, null));
    }
    if (waitingFor != null) {
      return Optional.of(
          Condition.of(
              PipelineState.WAITING,
              waitingFor.replaceFirst("\\.?$", "."),
              "Walhouse goes on by itself, and loses nothing, once Postgres lets it use the slot. If this lasts, check that DB_HOST is a running primary and that no other process has the slot."));
    }
    NatsSourceTask nats = pipeline.nats();
    return nats == null || nats.isConnected()
        ? Optional.empty()
        : Optional.of(
            Condition.of(
                PipelineState.WAITING,
                "NATS is not connected.",
                "Walhouse keeps trying. If this lasts, check the address and the server."));
  }

  private static PipelineState flowing(
      List<TableHold> holds, @Nullable Double lag, List<JobReport> jobs) {
    if (!holds.isEmpty()) {
      return PipelineState.HELD;
    }
    return lag != null && lag > BEHIND_SECONDS
        ? PipelineState.BEHIND
        : PipelineState.ofBackfills(jobs);
  }

  /** Only commit times can tell the age of a backlog that grew while the process was down. */
  private static @Nullable Double seconds(@Nullable ReplicationLag lag, SinkStatus sink) {
    if (lag == null) {
      return null;
    }
    long millis = lag.age().toMillis();
    long lastCommit =
        sink.destinations().stream()
            .mapToLong(SinkStatus.Written::lastCommitMicros)
            .max()
            .orElse(0);
    if (lag.atLeast() && lastCommit > 0) {
      millis = Math.max(millis, System.currentTimeMillis() - lastCommit / 1000);
    }
    return millis / 1000.0;
  }
}
