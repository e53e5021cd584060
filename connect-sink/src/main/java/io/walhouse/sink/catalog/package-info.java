/**
 * ClickHouse's tables as its system tables describe them, and the statements that create, alter,
 * tune and lock them.
 */
package io.walhouse.sink.catalog;
