/** Tells when ClickHouse shows what Postgres had committed at some moment, for wait and verify. */
package io.walhouse.diagnostics.visibility;
