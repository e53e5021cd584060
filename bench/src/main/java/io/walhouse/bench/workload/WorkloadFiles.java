package io.walhouse.bench.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.testkit.Unchecked;
import java.io.InputStream;

/** The module's SQL, mappers and script. */
final class WorkloadFiles {
  private WorkloadFiles() {}

  static String text(String name) {
    return Unchecked.get(
        () -> {
          try (InputStream resource = WorkloadFiles.class.getResourceAsStream(name)) {
            return new String(resource.readAllBytes(), UTF_8);
          }
        });
  }
}
