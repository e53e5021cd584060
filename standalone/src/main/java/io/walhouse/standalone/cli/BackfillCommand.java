package io.walhouse.standalone.cli;

import static io.walhouse.standalone.backfill.BackfillApi.PATH;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.Polling;
import io.walhouse.standalone.backfill.BackfillApi;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.control.ConnectSourceControl;
import io.walhouse.standalone.http.HttpEndpoint;
import io.walhouse.standalone.http.JsonApi;
import io.walhouse.standalone.http.NotReadyException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code walhouse backfill}: a client of the backfill API. */
@Command(
    name = "backfill",
    description =
        "Backfills tables (copies them again) while changes keep flowing. Talks to the running Walhouse at HTTP_HOST and HTTP_PORT.",
    footer = {
      "",
      "Examples:",
      "  walhouse backfill users orders --wait",
      "  walhouse backfill --list",
      "  walhouse backfill --pause 3",
      "  walhouse backfill users --connector eu",
      "  walhouse backfill --all --connect http://localhost:8083"
    })
public final class BackfillCommand implements Callable<Integer> {

  private static final Polling POLLING = Polling.every(Duration.ofMillis(500));

  @Parameters(paramLabel = "TABLE", description = "A table, as name or schema.name.")
  private List<String> tables = List.of();

  @Option(
      names = {"-a", "--all"},
      description = "Every replicated table.")
  private boolean all;

  @Option(
      names = {"-l", "--list"},
      description = "Show the jobs.")
  private boolean list;

  @Option(names = "--pause", paramLabel = "ID", description = "Pause a job.")
  private @Nullable String pause;

  @Option(names = "--resume", paramLabel = "ID", description = "Resume a paused job.")
  private @Nullable String resume;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      description = "Rows in a chunk. By default chunks adapt.")
  private @Nullable Integer batchSize;

  @Option(
      names = {"-w", "--wait"},
      description =
          "Show progress until the jobs have ended. On its own, waits for all that are under way.")
  private boolean await;

  @Mixin private ConnectOptions connect = new ConnectOptions();

  private final PrintWriter out = new PrintWriter(System.out, true, UTF_8);

  private boolean toldOfStart;

  @Override
  public Integer call() throws InterruptedException {
    long actions =
        Stream.of(!tables.isEmpty(), all, list, pause != null, resume != null)
            .filter(given -> given)
            .count();
    if (actions > 1 || (actions == 0 && !await)) {
      throw new ActionableException(
          "backfill needs one thing to do.",
          "Give tables, --all, --list, --pause ID, --resume ID or --wait.");
    }
    List<ConnectSourceControl> cluster = connect.sources();
    JsonApi api = api(cluster);
    List<JsonNode> jobs = new ArrayList<>();
    if (pause != null || resume != null) {
      String job = PATH + "/" + SourceNames.encode(pause != null ? pause : requireNonNull(resume));
      out.println(
          api.call("POST", job + (pause != null ? "/pause" : "/resume"), null)
              .path("message")
              .asText());
      jobs.add(api.call("GET", job, null).path("job"));
    } else {
      JsonNode reply = all || !tables.isEmpty() ? api.call("POST", PATH, request()) : list(api);
      reply.path("jobs").forEach(jobs::add);
      if (reply.has("message")) {
        out.println(reply.path("message").asText());
      }
      if (actions > 0) {
        out.print(JobListText.of(jobs));
        out.flush();
      }
    }
    cluster.forEach(source -> source.pausedNotice().ifPresent(out::println));
    return await
        ? await(
            api,
            jobs.stream()
                .filter(JobListText::isUnderWay)
                .map(job -> job.path("id").asText())
                .collect(Collectors.toSet()))
        : 0;
  }

  private JsonApi api(List<ConnectSourceControl> cluster) {
    JsonApi all =
        cluster.isEmpty()
            ? HttpEndpoint.of(Environment.load()).client()
            : new BackfillApi(cluster).client();
    return (method, path, body) ->
        all.call(method, path + SourceNames.query(connect.connector()), body);
  }

  /** A first start has no jobs to show until all its tables are created, which can take minutes. */
  private JsonNode list(JsonApi api) throws InterruptedException {
    return POLLING.untilPresent(() -> listIfStarted(api)).orElseThrow();
  }

  private Optional<JsonNode> listIfStarted(JsonApi api) {
    try {
      return Optional.of(api.call("GET", PATH, null));
    } catch (NotReadyException e) {
      if (!await) {
        throw e;
      }
      if (!toldOfStart) {
        out.println("Still waiting. " + e.what());
        toldOfStart = true;
      }
      return Optional.empty();
    }
  }

  private JsonNode request() {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    if (all) {
      body.put("all", true);
    } else {
      tables.forEach(body.putArray("tables")::add);
    }
    return batchSize == null ? body : body.put("batch_size", batchSize);
  }

  private int await(JsonApi api, Set<String> ids) throws InterruptedException {
    ProgressBar bar = new ProgressBar(out);
    List<JsonNode> jobs = POLLING.untilPresent(() -> showProgress(api, ids, bar)).orElseThrow();
    out.print(JobListText.of(jobs));
    out.flush();
    return jobs.stream().allMatch(job -> job.path("status").asText().equals("completed")) ? 0 : 1;
  }

  /** Returns the jobs once none of them is under way. */
  private Optional<List<JsonNode>> showProgress(JsonApi api, Set<String> ids, ProgressBar bar)
      throws InterruptedException {
    List<JsonNode> jobs =
        list(api)
            .path("jobs")
            .valueStream()
            .filter(job -> ids.contains(job.path("id").asText()))
            .toList();
    boolean ended = jobs.stream().noneMatch(JobListText::isUnderWay);
    bar.show(sum(jobs, "processed_rows"), sum(jobs, "total_rows"), ended);
    return ended ? Optional.of(jobs) : Optional.empty();
  }

  private static long sum(List<JsonNode> jobs, String field) {
    return jobs.stream().mapToLong(job -> job.path(field).asLong()).sum();
  }
}
