package io.walhouse.diagnostics.verify;

import org.jspecify.annotations.Nullable;

/**
 * A destination's row as one of the servers has it.
 *
 * @param key its key's values joined by {@link ByteStrings#NULL}; without a key, its digest
 * @param values the compared columns, each in its {@link ComparisonFormat}
 * @param origin what {@link PostgresRowReader} read to make it; null for a row from ClickHouse
 */
@SuppressWarnings("ArrayRecordComponent") // A list would cost an allocation for every row.
record ComparedRow(String key, long digest, String[] values, String @Nullable [] origin) {}
