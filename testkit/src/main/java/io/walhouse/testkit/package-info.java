/**
 * Throwaway Postgres, ClickHouse, Kafka, Kafka Connect and NATS servers, and the means to run
 * Walhouse against them and to break them. Each server is a local process, or a container where
 * Docker runs.
 */
package io.walhouse.testkit;
