package io.walhouse.diagnostics.visibility;

import static java.util.stream.Collectors.toSet;

import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.diagnostics.DeployedPipeline;
import io.walhouse.source.StoredOffset;
import io.walhouse.source.api.StateReport;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * A marker in the WAL, after every commit so far, and whether those commits have come through a
 * pipeline. The standalone stores an offset only once ClickHouse has its rows. A worker stores it
 * once Kafka has them, and the offset then names each table's last record, which the sink must
 * reach.
 */
public final class CommitBarrier {

  private final DeployedPipeline pipeline;
  private final long lsn;

  /** An offset of an earlier epoch is from a history that the server has lost. */
  private final int leastEpoch;

  private final Map<Long, RecordLink.Position> lastRecords = new HashMap<>();

  /** Writes the marker at once. */
  public CommitBarrier(DeployedPipeline pipeline, LongSupplier marker) {
    this.pipeline = pipeline;
    StoredOffset before = pipeline.offset();
    lsn = marker.getAsLong();
    StateReport state = before.state();
    leastEpoch = before.lsn() > lsn && !state.resyncPending() ? state.epoch() + 1 : 0;
  }

  public long lsn() {
    return lsn;
  }

  /** Whether the source has sent every change from before the marker. */
  public boolean isStreamed(StoredOffset offset) {
    return offset.lsn() >= lsn && offset.state().epoch() >= leastEpoch;
  }

  /**
   * Whether the source has also read the catalog since, so that its tables and jobs show the DDL
   * that left no trace in the stream.
   */
  public boolean isInCatalog(StoredOffset offset) {
    return offset.catalogLsn() >= lsn && !offset.state().resyncPending() && isStreamed(offset);
  }

  /**
   * Those of the tables, by OID, that still have records in Kafka. The first offset that is given
   * for a table decides which of its records count.
   */
  public Set<Long> stillInKafka(StoredOffset offset, Collection<Long> tables) {
    if (!pipeline.usesKafka()) {
      return Set.of();
    }
    RecordLink.Position none = RecordLink.Position.NONE;
    Map<Long, RecordLink.Position> written = pipeline.sinkProgress().written();
    return tables.stream()
        .filter(
            oid ->
                lastRecords
                    .computeIfAbsent(oid, any -> offset.produced().getOrDefault(oid, none))
                    .isAfter(written.getOrDefault(oid, none)))
        .collect(toSet());
  }
}
