/**
 * The source's offset and the state that is stored in it: tables, backfill jobs and the server's
 * history. The component names of these records are the stored JSON, so they must not change.
 */
package io.walhouse.source.state;
