/**
 * The host. It runs a source on Debezium's embedded engine, feeds a sink task with its records, and
 * keeps offsets and dead letters in ClickHouse, in place of Kafka and a Connect worker.
 */
package io.walhouse.standalone.embedded;
