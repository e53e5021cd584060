/**
 * The Postgres source connector: its Connect classes, its settings, and the only code that uses
 * Debezium's API. A host works with PostgresSource while it runs, and with StoredOffset otherwise.
 */
package io.walhouse.source;
