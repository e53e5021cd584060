/**
 * Takes records from the host, batches them by table, inserts them on sender threads, and tells
 * which offsets are safe to commit. It also finds records that Kafka has lost.
 */
package io.walhouse.sink.write;
