/**
 * The picocli commands, their options and their output. ReplicationService puts together the
 * process that run and nats start.
 */
package io.walhouse.standalone.cli;
