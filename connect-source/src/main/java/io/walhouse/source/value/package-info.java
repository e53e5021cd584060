/**
 * Decodes Postgres' text output into the values of a change. The stream and backfills share these
 * decoders, so both give the same value for the same row.
 */
package io.walhouse.source.value;
