/**
 * What is timed: the table, the pattern of writes and the mapper, and the two new databases on
 * which one trial runs them. Their SQL and JSON are this package's resources.
 */
package io.walhouse.bench.workload;
