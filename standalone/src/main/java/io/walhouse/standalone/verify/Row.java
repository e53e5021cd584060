package io.walhouse.standalone.verify;

import org.jspecify.annotations.Nullable;

/**
 * A destination's row as one of the servers has it.
 *
 * @param key its key's values joined by {@link Texts#NULL}; without a key, its digest
 * @param values the compared columns, each in its {@link Form}
 * @param origin what {@link SourceTable} read to make it; null for a row from ClickHouse
 */
@SuppressWarnings("ArrayRecordComponent") // A list would cost an allocation for every row.
record Row(String key, long digest, String[] values, String @Nullable [] origin) {}
