/**
 * Turns changes into Kafka Connect records in Debezium's envelope format, and reads any record back
 * into changes, also those of other sources.
 */
package io.walhouse.contract.envelope;
