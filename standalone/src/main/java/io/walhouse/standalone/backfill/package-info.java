/**
 * The HTTP routes that start, list, pause and resume backfill jobs. The command line uses the same
 * routes, over HTTP or in its own process.
 */
package io.walhouse.standalone.backfill;
