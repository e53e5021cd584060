/**
 * Finds a source and its sink under either host, and gives the commands check and verify the access
 * to them that the diagnostics module asks for.
 */
package io.walhouse.standalone.deployment;
