package io.walhouse.standalone.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.Problem;
import io.walhouse.contract.UserJson;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.Jobs;
import io.walhouse.source.state.State;
import io.walhouse.standalone.http.Api;
import io.walhouse.standalone.http.Reply;
import io.walhouse.standalone.http.Request;
import io.walhouse.standalone.http.Router;
import io.walhouse.standalone.state.StateAccess;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The routes under {@code /api/backfill}. They show stored state, so "completed" means durable. */
public final class BackfillApi {
  public static final String PATH = "/api/backfill";
  private static final int MAX_BATCH_SIZE = 10_000_000;

  private final StateAccess source;

  public BackfillApi(StateAccess source) {
    this.source = source;
  }

  /** The routes without a server, for a source that has none. */
  public Api client() {
    Router router = new Router();
    addTo(router);
    return router;
  }

  public void addTo(Router router) {
    router.add("POST", PATH, this::start);
    router.add("GET", PATH, this::list);
    router.add(
        "GET",
        PATH + "/([^/]+)",
        request -> withJob(request, job -> Reply.json(200, Map.of("job", JobJson.of(job)))));
    router.add("POST", PATH + "/([^/]+)/pause", request -> withJob(request, this::pause));
    router.add("POST", PATH + "/([^/]+)/resume", request -> withJob(request, this::resume));
  }

  private Reply start(Request request) throws InterruptedException {
    JsonNode body;
    try {
      body = UserJson.parse("The body", request.body());
    } catch (Problem e) {
      return Reply.error(400, String.valueOf(e.getMessage()));
    }
    JsonNode size = body.path("batch_size");
    if (body.hasNonNull("batch_size")
        && !(size.isInt() && size.asInt() > 0 && size.asInt() <= MAX_BATCH_SIZE)) {
      return Reply.error(
          400, "batch_size must be a whole number from 1 to " + MAX_BATCH_SIZE + ".");
    }
    State state = source.read();
    if (body.path("all").booleanValue()) {
      return start(new TreeSet<>(state.tables().keySet()), size.asInt());
    }
    List<JsonNode> given =
        body.path("tables").isArray() ? body.path("tables").valueStream().toList() : List.of();
    if (given.isEmpty() || !given.stream().allMatch(JsonNode::isTextual)) {
      return Reply.error(400, "Give \"tables\" as a list of names, or \"all\": true.");
    }
    List<String> invalid =
        given.stream().map(JsonNode::asText).filter(name -> state.find(name).size() != 1).toList();
    if (!invalid.isEmpty()) {
      return Reply.json(
          400,
          Map.of(
              "error",
              "Not replicated, or in several schemas: " + String.join(", ", invalid) + ".",
              "invalid_tables",
              invalid,
              "available_tables",
              state.names()));
    }
    if (body.has("keys")) {
      return given.size() == 1
          ? repair(state, state.named(given.get(0).asText()), body.path("keys"))
          : Reply.error(400, "\"keys\" belong to exactly one table.");
    }
    return start(
        given.stream()
            .map(name -> state.find(name.asText()).get(0))
            .collect(Collectors.toCollection(LinkedHashSet::new)),
        size.asInt());
  }

  private Reply start(Set<Long> tables, int batchSize) throws InterruptedException {
    State started =
        source.change(
            state -> {
              Jobs jobs = state.jobs();
              for (long table : tables) {
                jobs =
                    state.tables().containsKey(table)
                        ? jobs.request(table, state.table(table), batchSize)
                        : jobs;
              }
              return state.with(jobs);
            });
    List<JsonNode> jobs =
        tables.stream()
            .flatMap(table -> started.jobs().active(table).stream())
            .map(JobJson::of)
            .toList();
    return started(jobs);
  }

  private Reply repair(State before, long table, JsonNode given) throws InterruptedException {
    int width = before.table(table).key().size();
    List<List<String>> keys =
        given
            .valueStream()
            .map(key -> key.valueStream().map(JsonNode::textValue).toList())
            .toList();
    if (width == 0
        || keys.isEmpty()
        || keys.stream().anyMatch(key -> key.size() != width || key.contains(null))) {
      return Reply.error(
          400,
          "Give \"keys\" as a list of keys, each a list of the texts of "
              + before.table(table).keyNames()
              + ".");
    }
    State after =
        source.change(
            state ->
                state.tables().containsKey(table)
                    ? state.with(state.jobs().repair(table, state.table(table), keys))
                    : state);
    return after
        .jobs()
        .active(table)
        .filter(job -> job.keys().equals(keys))
        .map(job -> started(List.of(JobJson.of(job))))
        .orElseGet(() -> Reply.error(409, "Another backfill of the table is under way."));
  }

  private static Reply started(List<JsonNode> jobs) {
    return Reply.json(
        201, Map.of("message", "Started " + jobs.size() + " backfill job(s)", "jobs", jobs));
  }

  private Reply list(Request request) throws InterruptedException {
    String status = request.query("status").orElse("").toLowerCase(Locale.ROOT);
    List<String> known = Stream.of(Job.Status.values()).map(JobJson::name).toList();
    if (!status.isEmpty() && !known.contains(status)) {
      return Reply.error(400, "status must be one of " + String.join(", ", known) + ".");
    }
    List<JsonNode> jobs =
        JobJson.latestFirst(
            source.read().jobs().all().stream()
                .filter(job -> status.isEmpty() || JobJson.name(job.status()).equals(status)));
    return Reply.json(200, Map.of("jobs", jobs));
  }

  private Reply pause(Job job) throws InterruptedException {
    Job now =
        job.status().isActive()
            ? source
                .change(state -> state.with(state.jobs().pause(job.id())))
                .jobs()
                .get(job.id())
                .orElse(job)
            : job;
    return done(
        job,
        now.status() == Job.Status.PAUSED
            ? "Job paused"
            : "Job has already " + JobJson.name(now.status()));
  }

  private Reply resume(Job job) throws InterruptedException {
    if (job.status() != Job.Status.PAUSED) {
      return Reply.error(
          400, "Job " + job.id() + " is " + JobJson.name(job.status()) + ", not paused.");
    }
    source.change(state -> state.with(state.jobs().resume(job.id())));
    return done(job, "Job resumed");
  }

  private static Reply done(Job job, String message) {
    return Reply.json(200, Map.of("message", message, "job_id", job.id()));
  }

  private Reply withJob(Request request, JobHandler handler) throws InterruptedException {
    String id = request.parameters().get(0);
    Job job =
        id.matches("\\d{1,9}") ? source.read().jobs().get(Integer.parseInt(id)).orElse(null) : null;
    return job == null ? Reply.error(404, "Job not found.") : handler.handle(job);
  }

  private interface JobHandler {
    Reply handle(Job job) throws InterruptedException;
  }
}
