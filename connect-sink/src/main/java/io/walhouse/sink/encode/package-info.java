/**
 * Encodes changes as blocks in ClickHouse's Native format, with one encoder for each family of
 * types. A value that does not fit is refused.
 */
package io.walhouse.sink.encode;
