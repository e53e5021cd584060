package io.walhouse.it.support;

import static java.util.stream.Collectors.joining;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a test asks of a pipeline beyond its two databases. Read at each start. */
public final class PipelineSettings {
  public final PostgresDatabase postgres;
  public final ClickHouseDatabase clickHouse;
  public final Map<String, String> source = new HashMap<>();
  public final Map<String, String> sink = new HashMap<>();

  /** The text of mapper.json, or null for none. */
  public String mapper;

  private final List<PipelineSettings> further = new ArrayList<>();

  public PipelineSettings(PostgresDatabase postgres, ClickHouseDatabase clickHouse) {
    this.postgres = postgres;
    this.clickHouse = clickHouse;
  }

  /** Adds a source that feeds the same sink, and returns its own settings. */
  public PipelineSettings addSource(PostgresDatabase database) {
    var added = new PipelineSettings(database, clickHouse);
    further.add(added);
    return added;
  }

  /** This one first. */
  public List<PipelineSettings> sources() {
    return Stream.concat(Stream.of(this), further.stream()).toList();
  }

  /** The source's connector settings. Its name, slot and publication are the database's name. */
  public Map<String, String> sourceSettings() {
    var all = new HashMap<String, String>();
    all.put("connector.class", "io.walhouse.source.PostgresSourceConnector");
    all.put("database.hostname", postgres.server().host());
    all.put("database.port", String.valueOf(postgres.server().port()));
    all.put("database.user", postgres.server().user());
    all.put("database.password", postgres.server().password());
    List.of("database.dbname", "topic.prefix", "slot.name", "publication.name")
        .forEach(key -> all.put(key, postgres.name()));
    if (mapper != null) {
      all.put("transforms", "mapper");
      all.put("transforms.mapper.type", "io.walhouse.transforms.ApplyMapper");
      all.put("transforms.mapper.mapper.json", mapper);
    }
    all.putAll(source);
    return all;
  }

  public Map<String, String> sinkSettings() {
    var all = new HashMap<String, String>();
    all.put("connector.class", "io.walhouse.sink.ClickHouseSinkConnector");
    all.put("clickhouse.url", clickHouse.url());
    all.put(
        "topics.regex",
        sources().stream().map(one -> one.postgres.name() + "\\..*").collect(joining("|")));
    all.putAll(sink);
    return all;
  }
}
