/**
 * Connections to Postgres: sessions, quoting, snapshots, streamed query results, and the
 * classification of errors by SQLSTATE.
 */
package io.walhouse.source.postgres;
