/**
 * Writes to history tables so that each change is there once, also after a replay or a second
 * backfill.
 */
package io.walhouse.sink.history;
