package io.walhouse.standalone.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.source.state.Job;
import io.walhouse.source.state.Jobs;
import io.walhouse.source.state.State;
import io.walhouse.standalone.http.Reply;
import io.walhouse.standalone.state.StateAccess;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The backfills of one source.
 *
 * @param label its name where there are several sources, else null
 */
record SourceJobs(StateAccess source, @Nullable String label) {
  String name() {
    return source.name();
  }

  List<JsonNode> list(Predicate<Job> wanted) throws InterruptedException {
    return JobJson.latestFirst(source.read().jobs().all().stream().filter(wanted).toList(), label);
  }

  Optional<Job> find(String number) throws InterruptedException {
    return number.matches("\\d{1,9}")
        ? source.read().jobs().get(Integer.parseInt(number))
        : Optional.empty();
  }

  JsonNode json(Job job) {
    return JobJson.of(job, label);
  }

  List<JsonNode> start(Set<Long> tables, int batchSize) throws InterruptedException {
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
    return tables.stream()
        .flatMap(table -> started.jobs().active(table).stream())
        .map(this::json)
        .toList();
  }

  /** Empty while another job of the table is under way. */
  Optional<JsonNode> repair(long table, List<List<String>> keys) throws InterruptedException {
    State after =
        source.change(
            state ->
                state.tables().containsKey(table)
                    ? state.with(state.jobs().repair(table, state.table(table), keys))
                    : state);
    // Hidden keys are not stored, and their whole table is copied instead.
    return after
        .jobs()
        .active(table)
        .filter(job -> job.keys().equals(after.table(table).hidesKey() ? List.of() : keys))
        .map(this::json);
  }

  Reply pause(Job job) throws InterruptedException {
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

  Reply resume(Job job) throws InterruptedException {
    if (job.status() != Job.Status.PAUSED) {
      return Reply.error(
          400,
          "Job "
              + JobJson.id(job, label).asText()
              + " is "
              + JobJson.name(job.status())
              + ", not paused.");
    }
    source.change(state -> state.with(state.jobs().resume(job.id())));
    return done(job, "Job resumed");
  }

  private Reply done(Job job, String message) {
    return Reply.json(200, Map.of("message", message, "job_id", JobJson.id(job, label)));
  }
}
