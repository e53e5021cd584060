/**
 * What only a Kafka Connect cluster has: workers, topics, converters, transforms and Debezium's own
 * plugins.
 */
package io.walhouse.it.connect;
