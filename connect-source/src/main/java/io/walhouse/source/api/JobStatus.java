package io.walhouse.source.api;

/** Where a backfill job stands. */
public enum JobStatus {
  PENDING,
  RUNNING,
  PAUSED,
  COMPLETED,
  FAILED;

  /** Whether the job has yet to end. */
  public boolean isActive() {
    return this != COMPLETED && this != FAILED;
  }
}
