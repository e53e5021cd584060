package io.walhouse.source.capture;

import java.util.List;

/**
 * Rows whose missing values could not be read. Their changes reach only the table's history, so a
 * backfill must bring them to its current state.
 *
 * @param keys each as the text of its values; empty if only the whole table will do
 */
public record UnreadRows(CapturedTable captured, List<List<String>> keys) {}
