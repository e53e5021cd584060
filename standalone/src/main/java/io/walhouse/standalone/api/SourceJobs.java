package io.walhouse.standalone.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.source.state.BackfillJob;
import io.walhouse.source.state.BackfillJobs;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.standalone.http.HttpReply;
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

  List<JsonNode> list(Predicate<BackfillJob> wanted) throws InterruptedException {
    return JobJson.latestFirst(source.read().jobs().all().stream().filter(wanted).toList(), label);
  }

  Optional<BackfillJob> find(String number) throws InterruptedException {
    return number.matches("\\d{1,9}")
        ? source.read().jobs().get(Integer.parseInt(number))
        : Optional.empty();
  }

  JsonNode json(BackfillJob job) {
    return JobJson.of(job, label);
  }

  List<JsonNode> start(Set<Long> tables, int batchSize) throws InterruptedException {
    ReplicationState started =
        source.change(
            state -> {
              BackfillJobs jobs = state.jobs();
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
    ReplicationState after =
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

  HttpReply pause(BackfillJob job) throws InterruptedException {
    BackfillJob now =
        job.status().isActive()
            ? source
                .change(state -> state.with(state.jobs().pause(job.id())))
                .jobs()
                .get(job.id())
                .orElse(job)
            : job;
    return done(
        job,
        now.status() == BackfillJob.Status.PAUSED
            ? "Job paused"
            : "Job has already " + JobJson.name(now.status()));
  }

  HttpReply resume(BackfillJob job) throws InterruptedException {
    if (job.status() != BackfillJob.Status.PAUSED) {
      return HttpReply.error(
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

  private HttpReply done(BackfillJob job, String message) {
    return HttpReply.json(200, Map.of("message", message, "job_id", JobJson.id(job, label)));
  }
}
