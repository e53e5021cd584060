/**
 * Compares rows in Postgres with rows in ClickHouse, value for value. Start at {@link
 * io.walhouse.testkit.compare.Comparison}. No code is shared with the product.
 */
package io.walhouse.testkit.compare;
