/**
 * Decodes Postgres' text output into the values of a change. The stream and backfills share these
 * decoders, so both give the same value for the same row. The sink reads with them the arrays that
 * travel as text.
 */
package io.walhouse.contract.text;
