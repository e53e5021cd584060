package io.walhouse.source;

import static java.util.Objects.requireNonNullElse;

import io.debezium.config.CommonConnectorConfig;
import io.debezium.pipeline.signal.SignalRecord;
import io.debezium.pipeline.signal.channels.SignalChannelReader;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.UserJson;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.TableSelection;
import io.walhouse.source.replication.ReplicationSupervisor;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;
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

  /** A channel gives each signal once, so a malformed one must not cause the others to be lost. */
  private void receive(SignalRecord signal) {
    try {
      submit(signal);
    } catch (ActionableException | PatternSyntaxException e) {
      LOG.warn("Signal {} is ignored: {}", signal.getId(), e.getMessage());
    }
  }

  private void submit(SignalRecord signal) {
    List<Pattern> patterns = new ArrayList<>();
    UserJson.parse("Signal " + signal.getId(), requireNonNullElse(signal.getData(), "{}"))
        .path("data-collections")
        .forEach(table -> patterns.add(Pattern.compile(table.asText())));
    String type = String.valueOf(signal.getType());
    SourceCommand command = command(type, patterns);
    if (command == null) {
      LOG.warn(
          "Signal {} is ignored: use execute-snapshot, pause-snapshot or resume-snapshot, not {}",
          signal.getId(),
          type);
      return;
    }
    var unused =
        supervisor
            .submit(command)
            .thenAccept(
                result -> {
                  if (!result.changed()) {
                    LOG.warn(
                        "A {} signal for {} changed nothing. Tables are named as schema.table.",
                        type,
                        patterns);
                  }
                });
  }

  /** Without a list of tables, a pause or a resume is for all jobs. Null for an unknown type. */
  private static @Nullable SourceCommand command(String type, List<Pattern> patterns) {
    TableSelection named = new TableSelection.ByPattern(patterns);
    TableSelection namedOrAll = patterns.isEmpty() ? new TableSelection.All() : named;
    return switch (type) {
      case "execute-snapshot" -> new SourceCommand.StartBackfills(named, 0);
      case "pause-snapshot" -> new SourceCommand.PauseBackfills(namedOrAll);
      case "resume-snapshot" -> new SourceCommand.ResumeBackfills(namedOrAll);
      default -> null;
    };
  }

  @Override
  public synchronized void close() {
    channels.forEach(SignalChannelReader::close);
  }
}
