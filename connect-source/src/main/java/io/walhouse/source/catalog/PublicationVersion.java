package io.walhouse.source.catalog;

/**
 * Which publication this is, and in which state.
 *
 * @param written the transaction that last changed its name, owner or options
 */
public record PublicationVersion(long oid, long written) {}
