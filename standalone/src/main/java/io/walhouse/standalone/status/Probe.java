package io.walhouse.standalone.status;

import static java.util.Objects.requireNonNullElse;

import io.walhouse.sink.SinkStatus;
import io.walhouse.source.Source;
import io.walhouse.source.nats.NatsSourceTask;
import io.walhouse.source.pipeline.LagClock;
import io.walhouse.source.state.Checkpoint;
import io.walhouse.source.state.Job;
import io.walhouse.standalone.engine.Host;
import java.util.List;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Reads a host's state from memory, and so answers during any outage. */
record Probe(Host host, Warnings warnings) {
  private static final int BEHIND_SECONDS = 30;
  private static final String STARTING = "Starting";
  private static final Source.Status NO_SOURCE = new Source.Status(null, null, null, null);
  private static final SinkStatus NO_SINK = new SinkStatus(List.of(), 0, 0, 0, null, List.of());

  String name() {
    return host.source().name();
  }

  boolean postgres() {
    return host.source().isPostgresSource();
  }

  Reading read() {
    boolean postgres = postgres();
    ConnectException ofOffset = host.offsetFailure();
    Source running = host.postgres();
    Source.Status source = running == null ? NO_SOURCE : running.status();
    NatsSourceTask nats = host.nats();
    SinkStatus started = host.sinkStatus();
    SinkStatus sink = requireNonNullElse(started, NO_SINK);
    Checkpoint stored = source.stored();
    List<Job> jobs = stored == null ? List.of() : stored.state().jobs().all();
    Double lag = seconds(source.lag(), sink);
    boolean starting =
        started == null
            || (postgres && (running == null || STARTING.equals(source.waitingFor())))
            || (postgres && stored == null && source.waitingFor() == null);

    SinkStatus.Trouble ofSink = sink.trouble();
    Report.Trouble trouble = null;
    Phase phase;
    if (ofSink != null) {
      phase = ofSink.retrying() ? Phase.WAITING : Phase.FAILED;
      trouble = Report.Trouble.now(ofSink.what(), ofSink.cure());
    } else if (ofOffset != null) {
      phase = Phase.WAITING;
      trouble =
          Report.Trouble.now(
              "The offset cannot be stored, so Postgres keeps its WAL. " + ofOffset.getMessage(),
              "Walhouse goes on by itself once ClickHouse takes inserts into _walhouse_offsets.");
    } else if (starting) {
      // Until the offset has been read there is no source to ask, and only the log knows why.
      phase = Phase.STARTING;
      trouble = running == null ? latestWarning() : null;
    } else if (source.waitingFor() != null) {
      phase = Phase.WAITING;
      trouble =
          Report.Trouble.now(
              source.waitingFor().replaceFirst("\\.?$", "."),
              "Walhouse goes on by itself, and loses nothing, once Postgres lets it use the slot. If this lasts, check that DB_HOST is a running primary and that no other process has the slot.");
    } else if (nats != null && !nats.isConnected()) {
      phase = Phase.WAITING;
      trouble =
          Report.Trouble.now(
              "NATS is not connected.",
              "Walhouse goes on trying. If this lasts, check the address and the server.");
    } else if (lag != null && lag > BEHIND_SECONDS) {
      phase = Phase.BEHIND;
    } else {
      phase = Reading.isCopying(jobs) ? Phase.COPYING : Phase.STREAMING;
    }
    return new Reading(name(), phase, trouble, lag, source.slot(), jobs, sink);
  }

  private Report.@Nullable Trouble latestWarning() {
    return warnings.latestFirst().stream()
        .findFirst()
        .map(warning -> Report.Trouble.now(warning.text(), "Walhouse starts once that is mended."))
        .orElse(null);
  }

  /** Only commit times can tell the age of a backlog that grew while the process was down. */
  private static @Nullable Double seconds(LagClock.@Nullable Lag lag, SinkStatus sink) {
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
