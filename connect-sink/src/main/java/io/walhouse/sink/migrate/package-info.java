/**
 * Plans the DDL that makes a table fit a source's shape. Planning only reads: the steps are run by
 * {@code table}.
 */
package io.walhouse.sink.migrate;
