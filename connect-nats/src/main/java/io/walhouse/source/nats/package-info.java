/**
 * The NATS source connector. It reads subjects from Core NATS or JetStream into a bounded buffer,
 * and acknowledges messages once their rows are stored.
 */
package io.walhouse.source.nats;
