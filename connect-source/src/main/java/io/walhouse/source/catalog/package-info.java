/**
 * Reads tables, columns and types from Postgres' catalog, and keeps the publication in step. It
 * also has the one way to query the application's tables, which gives way to their locks.
 */
package io.walhouse.source.catalog;
