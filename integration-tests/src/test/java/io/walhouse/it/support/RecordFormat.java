package io.walhouse.it.support;

import io.walhouse.testkit.ConnectorConfigs;
import io.walhouse.testkit.SchemaRegistry;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** How records travel through Kafka: as JSON, or with {@code -Dwalhouse.converter=avro} as Avro. */
public final class RecordFormat {

  public static final boolean AVRO =
      System.getProperty("walhouse.converter", "json").equals("avro");

  private RecordFormat() {}

  private static final class Shared {
    static final SchemaRegistry REGISTRY = SchemaRegistry.start();
  }

  /** The settings of a ready file in {@code connector-configs}, or those of its twin for Avro. */
  static Map<String, String> readySettings(String name) {
    Map<String, String> settings = ConnectorConfigs.read(AVRO ? name + "-avro" : name);
    settings.replaceAll(
        (key, value) -> key.endsWith(".registry.url") ? Shared.REGISTRY.url() : value);
    return settings;
  }

  static Stream<Path> plugins() {
    return AVRO ? Stream.of(SchemaRegistry.converters()) : Stream.empty();
  }
}
