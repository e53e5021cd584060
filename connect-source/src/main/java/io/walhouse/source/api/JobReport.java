package io.walhouse.source.api;

import io.walhouse.contract.TableName;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A backfill job.
 *
 * @param table the table's OID
 * @param key the names of the table's key columns
 * @param repairedKeys the only rows that an active repair copies; otherwise empty
 * @param startLsn once the job has completed, the rows that it covers are stale if they are from
 *     before this position
 * @param lastKey the key that it has reached; empty at its start, and if the key is hidden
 * @param totalRows an estimate until the job ends
 */
public record JobReport(
    int id,
    long table,
    TableName name,
    List<String> destinations,
    List<String> key,
    List<List<String>> repairedKeys,
    JobStatus status,
    long startLsn,
    List<String> lastKey,
    long processedRows,
    long totalRows,
    @Nullable String error,
    Instant created,
    Instant updated) {}
