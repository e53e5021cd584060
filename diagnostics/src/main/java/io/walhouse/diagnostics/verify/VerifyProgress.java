package io.walhouse.diagnostics.verify;

/** Hears how many rows have been compared. */
public interface VerifyProgress {

  /** {@code total} is an estimate until the last call. */
  void show(long done, long total, boolean last);
}
