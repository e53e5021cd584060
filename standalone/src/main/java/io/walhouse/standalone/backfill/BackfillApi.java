package io.walhouse.standalone.backfill;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.config.UserJson;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import io.walhouse.standalone.config.SourceNames;
import io.walhouse.standalone.control.SourceControl;
import io.walhouse.standalone.control.TableChoice;
import io.walhouse.standalone.http.ApiRequest;
import io.walhouse.standalone.http.HttpReply;
import io.walhouse.standalone.http.HttpRouter;
import io.walhouse.standalone.http.JsonApi;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes under {@code /api/backfill}. They show stored state, so "completed" means durable. */
public final class BackfillApi {
  public static final String PATH = "/api/backfill";
  private static final int MAX_BATCH_SIZE = 10_000_000;

  private static final String JOB = PATH + "/((?:.+:)?[^/]+)";

  private final List<SourceJobs> sources;

  public BackfillApi(List<? extends SourceControl> states) {
    sources =
        states.stream()
            .map(state -> new SourceJobs(state, states.size() > 1 ? state.name() : null))
            .toList();
  }

  /** Calls the routes in this process, for a Connect cluster, which does not serve them. */
  public JsonApi client() {
    HttpRouter router = new HttpRouter();
    addTo(router);
    return router;
  }

  public void addTo(HttpRouter router) {
    router.add("POST", PATH, this::start);
    router.add("GET", PATH, this::list);
    router.add(
        "GET",
        JOB,
        request ->
            withJob(
                request, (source, job) -> HttpReply.json(200, Map.of("job", source.json(job)))));
    router.add("POST", JOB + "/pause", request -> withJob(request, SourceJobs::pause));
    router.add("POST", JOB + "/resume", request -> withJob(request, SourceJobs::resume));
  }

  private List<SourceJobs> select(@Nullable String connector) {
    return SourceNames.select(sources, SourceJobs::name, connector);
  }

  private HttpReply start(ApiRequest request) throws InterruptedException {
    JsonNode body;
    try {
      body = UserJson.parse("The body", request.body());
    } catch (ActionableException e) {
      return HttpReply.error(400, String.valueOf(e.getMessage()));
    }
    JsonNode size = body.path("batch_size");
    if (body.hasNonNull("batch_size")
        && !(size.isInt() && size.asInt() > 0 && size.asInt() <= MAX_BATCH_SIZE)) {
      return HttpReply.error(
          400, "batch_size must be a whole number from 1 to " + MAX_BATCH_SIZE + ".");
    }
    List<SourceJobs> chosen = select(body.path("connector").asText(request.connector()));
    List<StateReport> states = new ArrayList<>();
    for (SourceJobs source : chosen) {
      states.add(source.source().read());
    }
    if (body.path("all").booleanValue()) {
      return start(
          chosen,
          i -> states.get(i).tables().stream().map(TableReport::oid).toList(),
          size.asInt());
    }
    List<JsonNode> given =
        body.path("tables").isArray() ? body.path("tables").valueStream().toList() : List.of();
    if (given.isEmpty() || !given.stream().allMatch(JsonNode::isTextual)) {
      return HttpReply.error(400, "Give \"tables\" as a list of names, or \"all\": true.");
    }
    var choice = new TableChoice(given.stream().map(JsonNode::asText).toList(), states);
    List<String> invalid = choice.invalid();
    if (!invalid.isEmpty()) {
      return HttpReply.json(
          400,
          Map.of(
              "error",
              "Not replicated, or in several schemas: " + String.join(", ", invalid) + ".",
              "invalid_tables",
              invalid,
              "available_tables",
              choice.available()));
    }
    if (!body.has("keys")) {
      return start(chosen, choice::oidsOf, size.asInt());
    }
    int[] owners = IntStream.range(0, chosen.size()).filter(i -> !choice.of(i).isEmpty()).toArray();
    if (given.size() > 1 || owners.length > 1) {
      return HttpReply.error(
          400,
          "\"keys\" belong to exactly one table"
              + (owners.length > 1 ? " of one \"connector\"." : "."));
    }
    return repair(
        chosen.get(owners[0]),
        states.get(owners[0]).named(given.get(0).asText()),
        body.path("keys"));
  }

  private static HttpReply start(
      List<SourceJobs> chosen, IntFunction<List<Long>> tablesOf, int batchSize)
      throws InterruptedException {
    List<JsonNode> jobs = new ArrayList<>();
    for (int i = 0; i < chosen.size(); i++) {
      List<Long> tables = tablesOf.apply(i);
      if (!tables.isEmpty()) {
        jobs.addAll(chosen.get(i).start(tables, batchSize));
      }
    }
    return started(jobs);
  }

  private static HttpReply repair(SourceJobs source, TableReport table, JsonNode given)
      throws InterruptedException {

    int width = table.key().size();
    List<List<String>> keys =
        given
            .valueStream()
            .map(key -> key.valueStream().map(JsonNode::textValue).toList())
            .toList();
    if (width == 0
        || keys.isEmpty()
        || keys.stream().anyMatch(key -> key.size() != width || key.contains(null))) {
      return HttpReply.error(
          400, "Give \"keys\" as a list of keys, each a list of the texts of " + table.key() + ".");
    }
    return source
        .repair(table, keys)
        .map(job -> started(List.of(job)))
        .orElseGet(() -> HttpReply.error(409, "Another backfill of the table is under way."));
  }

  private static HttpReply started(List<JsonNode> jobs) {
    return HttpReply.json(
        201, Map.of("message", "Started " + jobs.size() + " backfill job(s)", "jobs", jobs));
  }

  private HttpReply list(ApiRequest request) throws InterruptedException {
    String status = request.query("status").orElse("").toLowerCase(Locale.ROOT);
    List<String> known = Stream.of(JobStatus.values()).map(JobJson::name).toList();
    if (!status.isEmpty() && !known.contains(status)) {
      return HttpReply.error(400, "status must be one of " + String.join(", ", known) + ".");
    }
    List<List<JsonNode>> jobs = new ArrayList<>();
    for (SourceJobs source : select(request.connector())) {
      jobs.add(source.list(job -> status.isEmpty() || JobJson.name(job.status()).equals(status)));
    }
    return HttpReply.json(200, Map.of("jobs", JobJson.merge(jobs)));
  }

  private HttpReply withJob(ApiRequest request, JobHandler handler) throws InterruptedException {
    String id = request.parameters().get(0);
    String number = JobJson.number(id);
    List<SourceJobs> owners =
        select(request.connector()).stream()
            .filter(source -> id.equals(number) || id.equals(source.name() + ":" + number))
            .toList();
    if (owners.size() > 1) {
      return HttpReply.error(
          400,
          owners.stream()
              .map(source -> source.name() + ":" + number)
              .collect(
                  joining(
                      " or ",
                      "Each source numbers its own jobs. Give the whole id, such as ",
                      ".")));
    }
    Optional<JobReport> job = owners.isEmpty() ? Optional.empty() : owners.get(0).find(number);
    return job.isEmpty()
        ? HttpReply.error(404, "Job not found.")
        : handler.handle(owners.get(0), job.get());
  }

  private interface JobHandler {
    HttpReply handle(SourceJobs source, JobReport job) throws InterruptedException;
  }
}
