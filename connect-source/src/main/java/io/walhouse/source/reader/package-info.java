/**
 * Reads the replicated tables from outside the running source, as the text that Postgres renders.
 * The command verify compares that with ClickHouse.
 */
package io.walhouse.source.reader;
