/**
 * Everything but inserts that happens to one destination table: migrations, the start and end of
 * backfills, truncates and renames.
 */
package io.walhouse.sink.table;
