/**
 * Turns the stream's tuples into Connect records, follows schema changes, and decides when a table
 * needs a backfill. Everything here runs on the polling thread.
 */
package io.walhouse.source.capture;
