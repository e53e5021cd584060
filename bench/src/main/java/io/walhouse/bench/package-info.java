/**
 * The command line of {@code walhouse bench}, which times Walhouse and its peers on real servers
 * and checks what they have stored.
 */
package io.walhouse.bench;
