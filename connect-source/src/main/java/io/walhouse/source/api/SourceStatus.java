package io.walhouse.source.api;

import org.jspecify.annotations.Nullable;

/**
 * How a running source is doing. Null stands for what is not known yet.
 *
 * @param starting whether it has yet to finish its first attempt to connect
 * @param waitingFor why nothing is being streamed, or null while it streams
 * @param blocker what the creation of the slot waits for, or null
 * @param stored the state that is durable
 */
public record SourceStatus(
    boolean starting,
    @Nullable String waitingFor,
    @Nullable BlockingTransaction blocker,
    @Nullable StateReport stored,
    @Nullable SlotReport slot,
    @Nullable ReplicationLag lag) {}
