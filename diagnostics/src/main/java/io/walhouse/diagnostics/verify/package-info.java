/**
 * The command verify: compares every value in ClickHouse with Postgres while writes continue, and
 * repairs the differences on request. Start reading at Verifier.
 */
package io.walhouse.diagnostics.verify;
