package io.walhouse.it.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.PipelineSettings;
import io.walhouse.it.support.PipelineUnderTest;
import io.walhouse.it.support.SharedServers;
import io.walhouse.testkit.PostgresServer;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.WalhouseProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * All that one release had stored under one host, when it was stopped with a paused backfill.
 *
 * @param database the name of both databases
 * @param numbers see {@link SampleRenumbering#read}
 * @param offsets those of the source, as Connect's REST API has them; none for the standalone
 * @param topics the records that the sink had yet to read
 */
record StoredSample(
    String database,
    long lsn,
    Map<String, String> numbers,
    List<StoredSample.Table> tables,
    List<JsonNode> offsets,
    List<StoredSample.Topic> topics) {
  static final ObjectMapper JSON = new ObjectMapper();
  static final Path FOLDER = Path.of("src/test/resources/stored");

  /** A table or view of ClickHouse. */
  record Table(String name, String ddl, List<JsonNode> rows) {}

  /** {@code first} is the offset of the first record, which the sink's group has committed. */
  record Topic(String name, long first, List<Message> records) {}

  record Message(String key, String value, Map<String, String> headers) {}

  static Path file(String release, HostKind host) {
    return FOLDER.resolve(release).resolve(host.name().toLowerCase(Locale.ROOT) + ".json");
  }

  /** The mapper, or one of the scripts that make up the history. */
  static String text(String name) {
    return Unchecked.get(() -> Files.readString(FOLDER.resolve(name)));
  }

  static JsonNode parse(String json) {
    return Unchecked.get(() -> JSON.readTree(json));
  }

  /** Two new databases under this name, and the settings that every sample was written with. */
  static PipelineSettings createDatabases(String name, PostgresServer postgres) {
    postgres.database("postgres").execute("CREATE DATABASE " + name);
    SharedServers.CLICKHOUSE.database("system").execute("CREATE DATABASE " + name);
    var settings =
        new PipelineSettings(postgres.database(name), SharedServers.CLICKHOUSE.database(name));
    settings.mapper = text("mapper.json");
    return settings;
  }

  /** The backfill jobs that {@code walhouse status} shows, latest first. */
  static JsonNode jobs(PipelineUnderTest pipeline) {
    try (WalhouseProcess status = pipeline.command("status", "--json")) {
      status.awaitExit();
      assertThat(status.output()).contains("{");
      return parse(status.output().substring(status.output().indexOf('{'))).path("jobs");
    }
  }
}
