/**
 * Times one pipeline on one workload, for throughput, latency or {@code verify}, and formats the
 * figures as Markdown tables.
 */
package io.walhouse.bench.trial;
