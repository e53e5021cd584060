package io.walhouse.source.replication;

import io.walhouse.source.catalog.CaptureRules;
import io.walhouse.source.postgres.SessionFactory;
import java.util.Map;

/**
 * The settings that the replication needs, free of Debezium's classes.
 *
 * @param partition the Connect source partition
 * @param backfillNewTables false under {@code snapshot.mode=no_data}
 * @param backfillRowsPerSecond 0 for no limit
 */
public record ReplicationSettings(
    SessionFactory sessions,
    CaptureRules rules,
    String slot,
    boolean failoverSlot,
    Map<String, String> partition,
    boolean backfillNewTables,
    int backfillThreads,
    int backfillRowsPerSecond,
    int batchSize,
    boolean tombstones) {}
