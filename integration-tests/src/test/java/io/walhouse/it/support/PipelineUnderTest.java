package io.walhouse.it.support;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.WalhouseProcess;
import io.walhouse.testkit.compare.Comparison;
import java.time.Duration;
import java.util.List;

/** A source and a sink under some {@link HostKind}. It is created stopped. */
public interface PipelineUnderTest extends AutoCloseable {

  /** Starts it with the settings as they are now, and returns at once. Also after a failure. */
  void launch();

  /** Starts it, and waits until changes are being streamed. */
  void start();

  /** An orderly stop. */
  void stop();

  /** Ends it without letting it finish. The shared worker cannot be killed, only told to stop. */
  void crash();

  /** Waits until it has stopped by itself, and returns what it told the operator. */
  String awaitFailure();

  /** The held tables, as the status lists them. */
  JsonNode held();

  /**
   * Waits until the status names a held table with this text in its cause, and returns its cause,
   * row and fix.
   */
  default String awaitHold(String cause) {
    return Waits.await("a hold for " + cause)
        .pollInterval(Duration.ofMillis(200))
        .failFast(this::assertHealthy)
        .until(
            () ->
                held()
                    .valueStream()
                    .filter(hold -> hold.path("what").asText().contains(cause))
                    .map(
                        hold ->
                            hold.path("what").asText()
                                + " ("
                                + hold.path("row").asText()
                                + ") "
                                + hold.path("fix").asText())
                    .collect(joining("\n")),
            text -> !text.isEmpty());
  }

  default void awaitNoHold() {
    Waits.await("every table to resume")
        .pollInterval(Duration.ofMillis(200))
        .failFast(this::assertHealthy)
        .untilAsserted(() -> assertThat(held()).isEmpty());
  }

  /**
   * Puts the settings' mapper in force as a user would: by saving the file, or by updating the
   * connector.
   */
  void editMapper();

  /** Fails at once, with the pipeline's own message, if the pipeline does. */
  void awaitEqual(Comparison comparison);

  /** The name of a source's connector. */
  String connector(PipelineSettings source);

  /** Runs a command such as {@code backfill} or {@code resync} against this pipeline. */
  WalhouseProcess command(String... arguments);

  /** The same, for a command that must succeed. Returns its output. */
  default String succeed(String... arguments) {
    try (WalhouseProcess command = command(arguments)) {
      assertThat(command.awaitExit()).as(command::output).isZero();
      return command.output();
    }
  }

  /** A backfill job of a pipeline with one source. */
  record Job(String table, String status) {}

  /** None while the pipeline cannot be asked. */
  List<Job> backfills();

  void assertHealthy();

  /** What its host has logged. Other pipelines may share the host. */
  String log();

  default void awaitLog(String text) {
    Waits.await(text)
        .pollInterval(Duration.ofMillis(200))
        .failFast(this::assertHealthy)
        .until(() -> log().contains(text));
  }

  @Override
  void close();
}
