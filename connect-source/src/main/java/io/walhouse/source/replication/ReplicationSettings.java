package io.walhouse.source.replication;

import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.postgres.SessionFactory;
import java.util.Map;

/**
 * What a pipeline is built from.
 *
 * @param partition the Connect source partition
 * @param copyNewTables false under {@code snapshot.mode=no_data}
 * @param copyRowsPerSecond 0 for no limit
 */
public record ReplicationSettings(
    SessionFactory sessions,
    CaptureRules rules,
    String slot,
    boolean failoverSlot,
    Map<String, String> partition,
    boolean copyNewTables,
    int copyThreads,
    int copyRowsPerSecond,
    int batchSize,
    boolean tombstones) {}
