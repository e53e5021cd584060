/**
 * Where a source's columns and metadata go in a table, and whether the table's sorting key can keep
 * them right.
 */
package io.walhouse.sink.layout;
