package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.connect.source.SourceConnector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectWorkerTest {
  @Test
  void runsAPluginFromAZipThroughTheBroker(@TempDir Path directory) throws IOException {
    try (var broker = KafkaBroker.start()) {
      ConnectWorker.Group group =
          ConnectWorker.group(broker, zip(directory)).withJvmFlags("-XX:TieredStopAtLevel=1");
      try (var worker = group.start()) {
        ConnectRest rest = worker.rest();
        assertThat(rest.get("/").path("version").asText()).isEqualTo(group.release());
        rest.put("tick", Map.of("connector.class", TickConnector.class.getName()));
        rest.awaitRunning("tick");
        Waits.await("a committed offset")
            .until(() -> rest.get("/connectors/tick/offsets").findPath("ticked").asBoolean());
      }
    }
  }

  private static Path zip(Path directory) throws IOException {
    Path archive = directory.resolve("tick.zip");
    try (var zip = new ZipOutputStream(Files.newOutputStream(archive))) {
      zip.putNextEntry(new ZipEntry("tick/lib/tick.jar"));
      var jar = new ZipOutputStream(zip);
      jar.putNextEntry(new ZipEntry("META-INF/services/" + SourceConnector.class.getName()));
      jar.write(TickConnector.class.getName().getBytes(UTF_8));
      for (Class<?> type : List.of(TickConnector.class, TickConnector.TickTask.class)) {
        String file = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new ZipEntry(file));
        try (InputStream bytes = type.getResourceAsStream("/" + file)) {
          bytes.transferTo(jar);
        }
      }
      jar.finish();
    }
    return archive;
  }
}
