package io.walhouse.bench.pipeline;

/** Where a pipeline's progress is seen. */
public interface ProgressProbe {
  /** How many changes have arrived. It is asked only until that is more than none. */
  long progress();

  /** Whether the end has arrived. It is asked often, so it must cost next to nothing. */
  boolean hasEnd();

  /** Whether everything before the end has arrived too. It may be slow. */
  boolean isComplete();

  /** Throws unless the result is right. */
  void verify();
}
