/**
 * The ClickHouse sink as Kafka Connect sees it: the connector, its task and its JMX bean. The work
 * is done in {@code write}.
 */
package io.walhouse.sink;
