/**
 * Sends statements and inserts to ClickHouse, one attempt at a time, and classes each failure as
 * transient or permanent.
 */
package io.walhouse.sink.client;
