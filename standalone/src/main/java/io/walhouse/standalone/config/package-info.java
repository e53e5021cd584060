/**
 * Turns connector JSON, environment variables and the .env file into the settings of the connectors
 * that one process runs.
 */
package io.walhouse.standalone.config;
