package io.walhouse.contract;

import java.util.Map;
import java.util.stream.Stream;

/** What a connector's settings take from its records before the sink sees them. */
public final class Losses {
  private Losses() {}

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
