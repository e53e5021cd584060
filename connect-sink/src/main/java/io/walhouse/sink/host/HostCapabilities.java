package io.walhouse.sink.host;

import org.jspecify.annotations.Nullable;

/**
 * What the program that runs a sink task does for it. A program that creates the task itself passes
 * this to the constructor. A Connect worker cannot, so {@link #CONNECT_WORKER} is the default.
 *
 * @param readsFromKafka records may have been lost on their way, and a refused one comes again
 *     unchanged after a restart
 * @param commitsSeldom the host asks for offsets only now and then, and an idle one does not call
 *     the task in between
 * @param backfills null if the host cannot reach the source
 */
public record HostCapabilities(
    boolean readsFromKafka, boolean commitsSeldom, @Nullable BackfillRequests backfills) {
  public static final HostCapabilities CONNECT_WORKER = new HostCapabilities(true, true, null);

  /** A host that runs the source in the same process, and commits after every poll. */
  public static HostCapabilities embedded(@Nullable BackfillRequests backfills) {
    return new HostCapabilities(false, false, backfills);
  }
}
