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
  /** Some table waits for a fix, while the others go on. */
  HELD,
  BEHIND,
  COPYING,
  STREAMING;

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
