package io.walhouse.it.sources;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.ConnectPipeline;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedCluster;
import io.walhouse.it.support.SharedServers;
import io.walhouse.it.support.WalPositions;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ConnectWorker;
import io.walhouse.testkit.Database;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.WalhouseProcess;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Two Postgres servers with very different positions, whose sources feed one sink. */
@Execution(ExecutionMode.SAME_THREAD)
abstract class TwoSourcesTestBase {
  private static PostgresServer young;
  private static ConnectWorker worker;

  /** Far ahead of {@link #us} in its WAL. */
  final PostgresDatabase eu = SharedServers.POSTGRES.createDatabase();

  final PostgresDatabase us = young.createDatabase();
  final ClickHouseDatabase ch = SharedServers.CLICKHOUSE.createDatabase();
  final PipelineSettings ofEu = new PipelineSettings(eu, ch);
  final PipelineSettings ofUs = ofEu.addSource(us);
  PipelineUnderTest pipeline;

  @BeforeAll
  static void startServer() {
    young = PostgresServer.start();
    WalPositions.advancePast(SharedServers.POSTGRES.database("postgres"), 1 << 27);
  }

  @AfterAll
  static void stopServers() {
    young.close();
    if (worker != null) {
      worker.close();
      worker = null;
    }
  }

  /** Commands cover all sources of a cluster, so these have one to themselves. */
  void create(HostKind host) {
    if (host == HostKind.STANDALONE) {
      pipeline = host.create(ofEu);
      return;
    }
    if (worker == null) {
      worker = SharedCluster.group(SharedCluster.BROKER).withSettings(SharedCluster.QUICK).start();
    }
    ofEu.sink.put("shared.sources", eu.name() + "," + us.name());
    pipeline = new ConnectPipeline(ofEu, worker.rest());
  }

  @AfterEach
  void remove() {
    pipeline.close();
    Stream.of(eu, us, ch).forEach(Database::close);
  }

  String region(PipelineSettings source) {
    return source == ofEu ? "eu" : "us";
  }

  String fail(int exitCode, String... arguments) {
    try (WalhouseProcess command = pipeline.command(arguments)) {
      assertThat(command.awaitExit()).as(command::output).isEqualTo(exitCode);
      return command.output();
    }
  }

  JsonNode status(String... options) {
    String json =
        pipeline.succeed(
            Stream.concat(Stream.of("status", "--json"), Stream.of(options))
                .toArray(String[]::new));
    return Unchecked.get(() -> new ObjectMapper().readTree(json));
  }
}
