package io.walhouse.standalone.status;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.TableHold;
import io.walhouse.sink.host.SinkStatus;
import io.walhouse.source.PostgresSource;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.ReplicationLag;
import io.walhouse.source.api.SourceStatus;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.nats.NatsSourceTask;
import io.walhouse.standalone.embedded.EmbeddedPipeline;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's state from memory, and so answers during any outage. */
record PipelineProbe(EmbeddedPipeline pipeline, RecentWarnings warnings) {
  private static final int BEHIND_SECONDS = 30;

  private static final SourceStatus NO_SOURCE =
      new SourceStatus(true, null, null, null, null, null);
  private static final SinkStatus NO_SINK =
      new SinkStatus(List.of(), 0, 0, 0, null, List.of(), 0, List.of());

  String name() {
    return pipeline.source().name();
  }

  boolean postgres() {
    return pipeline.source().isPostgresSource();
  }

  PipelineStatus read() {
    boolean postgres = postgres();
    ConnectException offsetFailure = pipeline.offsetFailure();
    PostgresSource running = pipeline.postgres();
    SourceStatus source = running == null ? NO_SOURCE : running.status();
    NatsSourceTask nats = pipeline.nats();
    SinkStatus started = pipeline.sinkStatus();
    SinkStatus sink = requireNonNullElse(started, NO_SINK);
    StateReport stored = source.stored();
    List<JobReport> jobs = stored == null ? List.of() : stored.jobs();
    List<TableHold> holds =
        Stream.concat(
                stored == null ? Stream.empty() : stored.holds().stream(), sink.holds().stream())
            .toList();
    Double lag = seconds(source.lag(), sink);
    boolean starting =
        started == null
            || (postgres && source.starting())
            || (postgres && stored == null && source.waitingFor() == null);

    SinkStatus.Trouble sinkTrouble = sink.trouble();
    StatusReport.Trouble trouble = null;
    PipelineState state;
    if (sinkTrouble != null) {
      state = sinkTrouble.retrying() ? PipelineState.WAITING : PipelineState.FAILED;
      trouble = StatusReport.Trouble.now(sinkTrouble.what(), sinkTrouble.cure());
    } else if (offsetFailure != null) {
      state = PipelineState.WAITING;
      trouble =
          StatusReport.Trouble.now(
              "The offset cannot be stored, so Postgres keeps its WAL. "
                  + offsetFailure.getMessage(),
              "Walhouse goes on by itself once ClickHouse takes inserts into _walhouse_offsets.");
    } else if (starting) {
      // Until the offset has been read there is no source to ask, and only the log knows why.
      state = PipelineState.STARTING;
      trouble = running == null ? latestWarning() : null;
    } else if (source.waitingFor() != null) {
      state = PipelineState.WAITING;
      trouble =
          StatusReport.Trouble.now(
              source.waitingFor().replaceFirst("\\.?$", "."),
              "Walhouse goes on by itself, and loses nothing, once Postgres lets it use the slot. If this lasts, check that DB_HOST is a running primary and that no other process has the slot.");
    } else if (nats != null && !nats.isConnected()) {
      state = PipelineState.WAITING;
      trouble =
          StatusReport.Trouble.now(
              "NATS is not connected.",
              "Walhouse keeps trying. If this lasts, check the address and the server.");
    } else if (!holds.isEmpty()) {
      state = PipelineState.HELD;
    } else if (lag != null && lag > BEHIND_SECONDS) {
      state = PipelineState.BEHIND;
    } else {
      state = PipelineStatus.isCopying(jobs) ? PipelineState.COPYING : PipelineState.STREAMING;
    }
    return new PipelineStatus(name(), state, trouble, lag, source.slot(), jobs, holds, sink);
  }

  private StatusReport.@Nullable Trouble latestWarning() {
    return warnings.latestFirst().stream()
        .findFirst()
        .map(
            warning ->
                StatusReport.Trouble.now(warning.text(), "Walhouse starts once that is fixed."))
        .orElse(null);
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
