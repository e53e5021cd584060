/**
 * Copies the existing rows of tables in chunks while their changes keep streaming. Reader threads
 * run the queries, and the polling thread merges the rows with the stream.
 */
package io.walhouse.source.backfill;
