/**
 * The program behind {@code walhouse demo}: it starts throwaway servers, writes a sample shop's
 * orders, and shows that ClickHouse follows.
 */
package io.walhouse.demo;
