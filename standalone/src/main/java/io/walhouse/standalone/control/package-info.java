/**
 * Reads a Postgres source's state and sends it commands, wherever it is: running in this process,
 * stopped with its offset in ClickHouse, or in a Kafka Connect cluster.
 */
package io.walhouse.standalone.control;
