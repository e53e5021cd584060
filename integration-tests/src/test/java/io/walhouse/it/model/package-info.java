/**
 * The model test: random writes, DDL, backfills and crashes, after which ClickHouse must equal
 * Postgres. Crash points and planted bugs are set through the JDK's debugger.
 */
package io.walhouse.it.model;
