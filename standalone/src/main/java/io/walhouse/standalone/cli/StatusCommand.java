package io.walhouse.standalone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.control.ConnectSourceControl;
import io.walhouse.standalone.http.HttpEndpoint;
import io.walhouse.standalone.status.ClusterReport;
import io.walhouse.standalone.status.FailureFile;
import io.walhouse.standalone.status.PipelineState;
import io.walhouse.standalone.status.StatusText;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code walhouse status}. */
@Command(
    name = "status",
    description = {
      "Shows the state, lag and tables of the running Walhouse at HTTP_HOST and HTTP_PORT.",
      "Exits with 0 while the changes of all tables are flowing, and otherwise with 1."
    },
    footer = {
      "",
      "Examples:",
      "  walhouse status",
      "  walhouse status --json",
      "  walhouse status --connect http://localhost:8083"
    })
public final class StatusCommand implements Callable<Integer> {

  @Option(names = "--json", description = "Print JSON, as GET /api/status does.")
  private boolean json;

  @Mixin private ConnectOptions connect = new ConnectOptions();

  @Override
  public Integer call() {
    List<ConnectSourceControl> cluster = connect.sources();
    JsonNode report =
        cluster.isEmpty()
            ? standalone(HttpEndpoint.of(Environment.load()))
            : Json.tree(ClusterReport.of(cluster));
    List<JsonNode> open =
        report
            .path("jobs")
            .valueStream()
            .filter(job -> !job.path("status").asText().equals("completed"))
            .toList();
    new PrintWriter(System.out, true, UTF_8)
        .println(
            json
                ? report.toPrettyString()
                : StatusText.of(report, open.isEmpty() ? "" : JobListText.of(open)));
    String state = report.path("state").asText().toUpperCase(Locale.ROOT);
    return PipelineState.valueOf(state).isHealthy() ? 0 : 1;
  }

  /** If no process answers, the last one may have left word of its failure. */
  private JsonNode standalone(HttpEndpoint endpoint) {
    try {
      return endpoint
          .client()
          .call("GET", "/api/status" + SourceNames.query(connect.connector()), null);
    } catch (ActionableException e) {
      if (e.getCause() instanceof UncheckedIOException) {
        return new FailureFile(endpoint).read().orElseThrow(() -> e);
      }
      throw e;
    }
  }
}
