package io.walhouse.standalone.config;

import io.walhouse.contract.Problem;
import io.walhouse.sink.ClickHouseSinkConnector;
import io.walhouse.source.PostgresSourceConnector;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.connect.source.SourceConnector;

/** What one process runs. */
public record Connectors(List<Connector> sources, Connector sink) {

  /** From connector JSON, or without any from the environment. */
  public static Connectors of(List<Path> files, Environment environment) {
    if (files.isEmpty()) {
      return Variables.toConnectors(environment);
    }
    List<Connector> all = files.stream().map(file -> Connector.read(file, environment)).toList();
    List<Connector> sources =
        all.stream()
            .filter(connector -> SourceConnector.class.isAssignableFrom(connector.type()))
            .toList();
    List<Connector> sinks =
        all.stream()
            .filter(connector -> connector.type() == ClickHouseSinkConnector.class)
            .toList();
    if (sources.isEmpty() || sinks.size() != 1 || sources.size() + 1 != all.size()) {
      throw new Problem(
          "The files hold %d source and %d ClickHouse sink connectors."
              .formatted(sources.size(), sinks.size()),
          "Give one ClickHouseSinkConnector and at least one source, and nothing else.");
    }
    if (sources.stream().map(Connector::name).distinct().count() < sources.size()) {
      throw new Problem(
          "Two sources have the same name, and would share an offset.", "Give each its own name.");
    }
    return new Connectors(sources, sinks.get(0));
  }

  /** The one source that is Walhouse's own for Postgres. */
  public Connector postgres() {
    List<Connector> own =
        sources.stream().filter(source -> source.type() == PostgresSourceConnector.class).toList();
    if (own.size() != 1) {
      throw new Problem(
          "This command works on one PostgresSourceConnector, and was given " + own.size() + ".",
          "Give the files of one source and the sink.");
    }
    return own.get(0);
  }
}
