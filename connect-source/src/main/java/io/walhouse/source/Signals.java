package io.walhouse.source;

import static java.util.Objects.requireNonNullElse;

import io.debezium.config.CommonConnectorConfig;
import io.debezium.pipeline.signal.SignalRecord;
import io.debezium.pipeline.signal.channels.SignalChannelReader;
import io.walhouse.contract.Problem;
import io.walhouse.contract.UserJson;
import io.walhouse.source.pipeline.Replicator;
import io.walhouse.source.state.Fingerprint;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.Jobs;
import io.walhouse.source.state.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts, pauses and resumes backfills on Debezium's snapshot signals. */
final class Signals implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Signals.class);

  private final List<SignalChannelReader> channels;
  private final Replicator replicator;

  Signals(
      CommonConnectorConfig config, List<SignalChannelReader> available, Replicator replicator) {
    this.replicator = replicator;
    channels =
        available.stream()
            .filter(
                channel ->
                    !channel.name().equals("source")
                        && config.getEnabledChannels().contains(channel.name()))
            .toList();
    channels.forEach(channel -> channel.init(config));
  }

  synchronized void read() {
    channels.forEach(channel -> channel.read().forEach(this::receive));
  }

  /** A channel gives each signal once, so a malformed one must not take the others with it. */
  private void receive(SignalRecord signal) {
    try {
      obey(signal);
    } catch (Problem | PatternSyntaxException e) {
      LOG.warn("Signal {} is ignored: {}", signal.getId(), e.getMessage());
    }
  }

  private void obey(SignalRecord signal) {
    List<Pattern> tables = new ArrayList<>();
    UserJson.parse("Signal " + signal.getId(), requireNonNullElse(signal.getData(), "{}"))
        .path("data-collections")
        .forEach(table -> tables.add(Pattern.compile(table.asText())));
    String type = String.valueOf(signal.getType());
    if (!Set.of("execute-snapshot", "pause-snapshot", "resume-snapshot").contains(type)) {
      LOG.warn(
          "Signal {} is ignored: use execute-snapshot, pause-snapshot or resume-snapshot, not {}",
          signal.getId(),
          type);
    } else {
      var unused = replicator.submit(state -> apply(type, tables, state));
    }
  }

  /** Without a list of tables, a pause or a resume is for all jobs. */
  private static State apply(String type, List<Pattern> tables, State state) {
    Jobs jobs = state.jobs();
    for (Map.Entry<Long, Fingerprint> table : state.tables().entrySet()) {
      boolean named =
          tables.stream()
              .anyMatch(pattern -> pattern.matcher(table.getValue().name().toString()).matches());
      Job active = jobs.active(table.getKey()).orElse(null);
      if (type.equals("execute-snapshot")) {
        jobs = named ? jobs.request(table.getKey(), table.getValue(), 0) : jobs;
      } else if (active != null && (named || tables.isEmpty())) {
        jobs = type.equals("pause-snapshot") ? jobs.pause(active.id()) : jobs.resume(active.id());
      }
    }
    if (jobs.equals(state.jobs())) {
      LOG.warn(
          "A {} signal for {} changed nothing. Tables are named as schema.table.", type, tables);
    }
    return state.with(jobs);
  }

  @Override
  public synchronized void close() {
    channels.forEach(SignalChannelReader::close);
  }
}
