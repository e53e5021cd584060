/**
 * The standalone jar, which runs the connectors with no Kafka and holds the commands. Main is its
 * entry point, and the package embedded is the host.
 */
package io.walhouse.standalone;
