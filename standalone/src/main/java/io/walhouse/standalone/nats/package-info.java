/**
 * Compatibility with NatsToCh, a tool that writes NATS messages to ClickHouse: reads its YAML file
 * as connector settings, and serves its metrics.
 */
package io.walhouse.standalone.nats;
