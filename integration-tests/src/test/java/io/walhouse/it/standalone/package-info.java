/**
 * What only the standalone jar has: environment variables, its HTTP API, and its start and stop.
 */
package io.walhouse.it.standalone;
