/**
 * The route /metrics in Prometheus' text format, and the meters of a pipeline. All values are read
 * at the time of a scrape.
 */
package io.walhouse.standalone.metrics;
