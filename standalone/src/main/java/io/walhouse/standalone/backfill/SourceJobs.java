package io.walhouse.standalone.backfill;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableReport;
import io.walhouse.source.api.TableSelection;
import io.walhouse.standalone.control.SourceControl;
import io.walhouse.standalone.http.HttpReply;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Serves the backfill routes for one source.
 *
 * @param label its name where there are several sources, else null
 */
record SourceJobs(SourceControl source, @Nullable String label) {
  String name() {
    return source.name();
  }

  List<JsonNode> list(Predicate<JobReport> wanted) throws InterruptedException {
    return JobJson.latestFirst(source.read().jobs().stream().filter(wanted).toList(), label);
  }

  Optional<JobReport> find(String number) throws InterruptedException {
    return number.matches("\\d{1,9}")
        ? source.read().job(Integer.parseInt(number))
        : Optional.empty();
  }

  JsonNode json(JobReport job) {
    return JobJson.of(job, label);
  }

  List<JsonNode> start(List<Long> tables, int batchSize) throws InterruptedException {
    StateReport after =
        source.apply(new SourceCommand.StartBackfills(new TableSelection.ByOid(tables), batchSize));
    return tables.stream()
        .flatMap(table -> after.activeJob(table).stream())
        .map(this::json)
        .toList();
  }

  /** Empty while another job of the table is under way. */
  Optional<JsonNode> repair(TableReport table, List<List<String>> keys)
      throws InterruptedException {
    StateReport after = source.apply(new SourceCommand.RepairRows(table.oid(), keys));
    // Hidden keys are not stored, and their whole table is copied instead.
    boolean hidden = after.table(table.oid()).orElse(table).hidesKey();
    return after
        .activeJob(table.oid())
        .filter(job -> job.repairedKeys().equals(hidden ? List.of() : keys))
        .map(this::json);
  }

  HttpReply pause(JobReport job) throws InterruptedException {
    JobReport now =
        job.status().isActive()
            ? source.apply(new SourceCommand.PauseJob(job.id())).job(job.id()).orElse(job)
            : job;
    return done(
        job,
        now.status() == JobStatus.PAUSED
            ? "Job paused"
            : "Job has already " + JobJson.name(now.status()));
  }

  HttpReply resume(JobReport job) throws InterruptedException {
    if (job.status() != JobStatus.PAUSED) {
      return HttpReply.error(
          400,
          "Job "
              + JobJson.id(job, label).asText()
              + " is "
              + JobJson.name(job.status())
              + ", not paused.");
    }
    source.apply(new SourceCommand.ResumeJob(job.id()));
    return done(job, "Job resumed");
  }

  private HttpReply done(JobReport job, String message) {
    return HttpReply.json(200, Map.of("message", message, "job_id", JobJson.id(job, label)));
  }
}
