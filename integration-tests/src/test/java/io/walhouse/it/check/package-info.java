/** What {@code walhouse check} reports, and that the SQL which it prints fixes each problem. */
package io.walhouse.it.check;
