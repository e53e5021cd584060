package io.walhouse.standalone.status;

import com.fasterxml.jackson.annotation.JsonValue;
import io.walhouse.source.api.JobReport;
import io.walhouse.source.api.JobStatus;
import java.util.List;
import java.util.Locale;

/** The state of a pipeline, worst first. */
public enum PipelineState {
  FAILED,
  /** Only in a Connect cluster: someone has paused or stopped a connector. */
  PAUSED,
  /** For a server, or for the slot. It continues by itself. */
  WAITING,
  STARTING,
  /** Some table waits for a fix, while the others go on. */
  HELD,
  BEHIND,
  COPYING,
  /** Changes flow, but some table lacks rows, and every backfill is paused. */
  BACKFILL_PAUSED,
  STREAMING;

  /** The state of a pipeline that has these jobs, and no trouble. */
  static PipelineState ofBackfills(List<JobReport> jobs) {
    List<JobStatus> active =
        jobs.stream().map(JobReport::status).filter(JobStatus::isActive).toList();
    if (active.isEmpty()) {
      return STREAMING;
    }
    return active.stream().allMatch(JobStatus.PAUSED::equals) ? BACKFILL_PAUSED : COPYING;
  }

  /** Whether changes are flowing. A held table must not take the API and the page away. */
  public boolean isReady() {
    return compareTo(HELD) >= 0;
  }

  /** Whether the changes of every table are flowing. */
  public boolean isHealthy() {
    return compareTo(HELD) > 0;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
