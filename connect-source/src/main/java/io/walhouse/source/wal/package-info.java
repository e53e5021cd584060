/**
 * The replication protocol: the slot, the WAL stream and pgoutput's messages, and the checks that a
 * server still has the WAL that was read from it.
 */
package io.walhouse.source.wal;
