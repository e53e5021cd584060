package io.walhouse.source.api;

/**
 * The source's replication slot.
 *
 * @param inUse whether some process streams from it
 * @param lagBytes the WAL after its confirmed position
 * @param retainedBytes the WAL that it keeps on the server's disk
 */
public record SlotReport(boolean inUse, long lagBytes, long retainedBytes) {}
