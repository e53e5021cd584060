/**
 * Runs the replication: takes the slot, turns the stream into changes, lets backfills and commands
 * take turns with it on the polling thread, and reconnects after an outage.
 */
package io.walhouse.source.replication;
