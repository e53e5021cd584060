/** NATS ingestion by the jar and in a Connect worker, with and without JetStream. */
package io.walhouse.it.nats;
