/**
 * The state, lag and throughput of pipelines, for the status page, the health routes and the
 * command status. It also reads the status of a Connect cluster.
 */
package io.walhouse.standalone.status;
