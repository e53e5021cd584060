package io.walhouse.standalone.status;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** The state of a pipeline, worst first. */
public enum PipelineState {
  FAILED,
  /** Only in a Connect cluster: someone has paused or stopped a connector. */
  PAUSED,
  /** For a server, or for the slot. It continues by itself. */
  WAITING,
  STARTING,
  BEHIND,
  COPYING,
  STREAMING;

  public boolean isReady() {
    return compareTo(BEHIND) >= 0;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
