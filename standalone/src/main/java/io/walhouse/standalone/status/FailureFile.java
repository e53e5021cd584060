package io.walhouse.standalone.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.Json;
import io.walhouse.standalone.http.HttpEndpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last status of a process that has failed, for {@code walhouse status} to show afterwards. It
 * is a local file, because the failure may be ClickHouse's, and only its owner can read it.
 */
public final class FailureFile {
  private static final Logger LOG = LoggerFactory.getLogger(FailureFile.class);

  private final Path file;

  private record Failure(PipelineState state, boolean exited, StatusReport.Trouble trouble) {}

  /** That of the process which listens, or listened, at the endpoint. */
  public FailureFile(HttpEndpoint endpoint) {
    String address = endpoint.url().getAuthority().replaceAll("[^\\w.]", "-");
    file = Path.of(System.getProperty("java.io.tmpdir"), "walhouse-" + address + ".failure");
  }

  public void write(PipelineMonitor monitor) {
    StatusReport.Trouble trouble = monitor.of(null).report().trouble();
    if (trouble == null) {
      return;
    }
    try {
      Path draft = Files.createTempFile("walhouse-", ".draft");
      Files.writeString(draft, Json.write(new Failure(PipelineState.FAILED, true, trouble)));
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      LOG.warn("`walhouse status` will not show this failure, because {} cannot be written.", file);
    }
  }

  public void delete() {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      LOG.debug("{} was not deleted", file, e);
    }
  }

  public Optional<JsonNode> read() {
    try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
      return Optional.of(Json.read(new String(in.readAllBytes(), UTF_8), JsonNode.class))
          .filter(report -> report.path("state").asText().equals(PipelineState.FAILED.toString()));
    } catch (IOException | UncheckedIOException e) {
      return Optional.empty();
    }
  }
}
