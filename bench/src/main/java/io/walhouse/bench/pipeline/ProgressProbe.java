package io.walhouse.bench.pipeline;

/** Tells how far a running pipeline has got, and whether its result is right. */
public interface ProgressProbe {
  /** How many changes have arrived. It is called only until the first one has. */
  long progress();

  /** Whether the last change has arrived. It is called often, so it must be cheap. */
  boolean hasEnd();

  /** Whether all earlier changes have arrived too. It may be slow. */
  boolean isComplete();

  /** Throws unless the result is right. */
  void verify();
}
