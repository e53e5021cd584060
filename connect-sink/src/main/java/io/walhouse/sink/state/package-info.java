/**
 * What the sink stores in {@code _walhouse_sources} about each source of a table, and how it finds
 * the source that a record is from.
 */
package io.walhouse.sink.state;
