package io.walhouse.source.api;

import java.time.Duration;

/**
 * The age of the oldest WAL that has not been delivered.
 *
 * @param atLeast that WAL was there before the source started, so it may be far older
 */
public record ReplicationLag(Duration age, boolean atLeast) {}
