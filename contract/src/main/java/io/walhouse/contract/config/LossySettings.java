package io.walhouse.contract.config;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a connector's settings take from its records before the sink sees them. */
public final class LossySettings {
  private LossySettings() {}

  /** In sentences for the user. */
  public static List<String> of(Map<String, String> settings) {
    return flattens(settings)
        ? List.of(
            ("Connector %s flattens its records. ClickHouse then misses each TRUNCATE, keeps the rows that a backfill would remove,"
                    + " and gets NULL for NaN and infinity, and lost records go unnoticed. Remove that transform if the ClickHouse sink reads these records.")
                .formatted(settings.getOrDefault("name", "")))
        : List.of();
  }

  /** Whether a transform replaces envelopes by their rows. */
  public static boolean flattens(Map<String, String> settings) {
    return Stream.of(settings.getOrDefault("transforms", "").split(",", -1))
        .map(alias -> "transforms." + alias.strip() + ".")
        .anyMatch(
            prefix -> {
              String type = settings.getOrDefault(prefix + "type", "").strip();
              return type.endsWith("ExtractNewRecordState")
                  || (type.matches(".*ExtractField[$.]Value")
                      && settings.getOrDefault(prefix + "field", "").strip().equals("after"));
            });
  }
}
