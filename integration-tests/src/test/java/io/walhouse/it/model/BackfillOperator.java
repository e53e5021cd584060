package io.walhouse.it.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.it.support.PipelineSettings;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Starts, pauses and resumes backfills from the command line. The pipeline is often down. */
final class BackfillOperator {
  private static final Pattern JOB = Pattern.compile("(?m)^(\\S+:\\d+) +\\S+ +(\\w+)");

  private final DebuggedHost walhouse;
  private final EventLog events;
  private String lastJob;
  private boolean paused;

  BackfillOperator(DebuggedHost walhouse, EventLog events) {
    this.walhouse = walhouse;
    this.events = events;
  }

  void act(Random random, PipelineSettings source, List<String> tables) {
    if (lastJob != null && (paused || random.nextInt(3) == 0)) {
      paused = backfill(paused ? "--resume" : "--pause", lastJob).orElse("").contains("Job paused");
      lastJob = paused ? lastJob : null;
      events.count(paused ? "pauses" : "other commands");
    } else {
      start(
          source,
          List.of(WorkloadThreads.pick(random, tables), WorkloadThreads.pick(random, tables)),
          10 + random.nextInt(100));
    }
  }

  /** Returns whether they were started. */
  boolean start(PipelineSettings source, List<String> tables, int batchSize) {
    List<String> arguments = new ArrayList<>(tables);
    arguments.addAll(
        List.of(
            "--batch-size",
            String.valueOf(batchSize),
            "--connector",
            walhouse.pipeline().connector(source)));
    Optional<String> output = backfill(arguments.toArray(String[]::new));
    output.ifPresent(
        started -> {
          events.count("backfills");
          Matcher id = Pattern.compile("(?m)^(?:\\S+:)?(\\d+) ").matcher(started);
          lastJob = id.find() ? walhouse.pipeline().connector(source) + ":" + id.group(1) : null;
        });
    return output.isPresent();
  }

  /** Returns whether all backfills are known to have ended. None may have failed. */
  boolean resumeAll() {
    Optional<String> list = backfill("--list");
    boolean ended = list.isPresent();
    for (MatchResult job : JOB.matcher(list.orElse("")).results().toList()) {
      assertThat(job.group(2)).as(list::get).isNotEqualTo("failed");
      ended &= job.group(2).equals("completed");
      if (job.group(2).equals("paused")) {
        var unused = backfill("--resume", job.group(1));
      }
    }
    return ended;
  }

  /** Empty if it failed. */
  private Optional<String> backfill(String... arguments) {
    try (WalhouseProcess command =
        walhouse
            .pipeline()
            .command(
                Stream.concat(Stream.of("backfill"), Stream.of(arguments))
                    .toArray(String[]::new))) {
      boolean done = command.awaitExit(Waits.PATIENCE.multipliedBy(3)) == 0;
      events.write(
          Instant.now()
              + " MODEL backfill "
              + String.join(" ", arguments)
              + ": "
              + command.output().lines().findFirst().orElse(""));
      if (!done) {
        walhouse.recoverFromFailedCommand();
      }
      return done ? Optional.of(command.output()) : Optional.empty();
    }
  }
}
