/**
 * The view {@code <table>_current}, which shows a table's live rows, and the clone that it reads
 * while the table is temporarily wrong.
 */
package io.walhouse.sink.view;
