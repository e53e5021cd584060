package io.walhouse.standalone.embedded;

import java.util.HashMap;
import java.util.Map;

/** Notices that a ClickHouse server has restarted: its uptime has grown by less than the time. */
final class RestartDetector {
  /** A little more than a second, for clocks that run at slightly different speeds. */
  private static final long NANOS_PER_SECOND = 1_001_000_000;

  /** By server, since a load balancer may lead to several. */
  private final Map<String, Answer> answers = new HashMap<>();

  private record Answer(long uptime, long receivedNanos) {}

  /** Call it on an answer's arrival. {@code uptime} is in seconds. */
  synchronized boolean hasRestarted(String server, long uptime, long askedNanos) {
    Answer last = answers.put(server, new Answer(uptime, System.nanoTime()));
    return last != null
        && askedNanos - last.receivedNanos() >= 0
        && uptime < last.uptime() + (askedNanos - last.receivedNanos()) / NANOS_PER_SECOND;
  }
}
