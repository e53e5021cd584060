/**
 * The benchmark of {@code walhouse nats}, with its own publisher and with the plain subscriber that
 * it is compared to.
 */
package io.walhouse.bench.nats;
