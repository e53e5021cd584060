package io.walhouse.source;

import static java.util.Objects.requireNonNullElse;

import io.debezium.config.CommonConnectorConfig;
import io.debezium.pipeline.signal.SignalRecord;
import io.debezium.pipeline.signal.channels.SignalChannelReader;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.UserJson;
import io.walhouse.source.replication.ReplicationSupervisor;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.BackfillJobs;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.TableFingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts, pauses and resumes backfills on Debezium's snapshot signals. */
final class SignalHandler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SignalHandler.class);

  private final List<SignalChannelReader> channels;
  private final ReplicationSupervisor supervisor;

  SignalHandler(
      CommonConnectorConfig config,
      List<SignalChannelReader> available,
      ReplicationSupervisor supervisor) {
    this.supervisor = supervisor;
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
    } catch (ActionableException | PatternSyntaxException e) {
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
      var unused = supervisor.submit(state -> apply(type, tables, state));
    }
  }

  /** Without a list of tables, a pause or a resume is for all jobs. */
  private static ReplicationState apply(String type, List<Pattern> tables, ReplicationState state) {
    BackfillJobs jobs = state.jobs();
    for (Map.Entry<Long, TableFingerprint> table : state.tables().entrySet()) {
      boolean named =
          tables.stream()
              .anyMatch(pattern -> pattern.matcher(table.getValue().name().toString()).matches());
      BackfillJob active = jobs.active(table.getKey()).orElse(null);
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
