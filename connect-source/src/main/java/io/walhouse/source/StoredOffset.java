package io.walhouse.source;

import com.fasterxml.jackson.databind.JsonNode;
import io.walhouse.contract.Json;
import io.walhouse.contract.envelope.RecordLink;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.replication.CommandApplier;
import io.walhouse.source.replication.SourceReports;
import io.walhouse.source.state.ProducedLinks;
import io.walhouse.source.state.ReplicationState;
import io.walhouse.source.state.SourceOffset;
import java.util.Map;
import java.util.Optional;

/**
 * A source's offset as a host has stored it, for commands that work without the running source. Its
 * format stays the source's own business.
 */
public final class StoredOffset {
  private final SourceOffset offset;

  private StoredOffset(SourceOffset offset) {
    this.offset = offset;
  }

  /** Stands for an offset that was never stored, or was lost. Only a resync changes it. */
  public static StoredOffset none() {
    return new StoredOffset(SourceOffset.none());
  }

  /** Reads the JSON that Connect's REST API and the standalone's offset table both hold. */
  @SuppressWarnings("unchecked")
  public static StoredOffset parse(String json) {
    return new StoredOffset(SourceOffset.read(Json.read(json, Map.class), null));
  }

  /**
   * What must stay of this offset when its pipeline is removed. After a resync, ClickHouse has rows
   * that would outrank those of a new start, so the epoch stays.
   */
  public Optional<StoredOffset> remainder() {
    int epoch = state().epoch();
    return epoch > none().state().epoch()
        ? none().apply(new SourceCommand.Resync(epoch))
        : Optional.empty();
  }

  public JsonNode toJson() {
    return Json.tree(offset);
  }

  /** Every transaction that committed before this position has been delivered. */
  public long lsn() {
    return offset.lsn();
  }

  /** The state shows the tables, backfills and holds that all DDL before this position led to. */
  public long catalogLsn() {
    return offset.catalogLsn();
  }

  /** The last record of each table that is in Kafka, by OID. Empty for the standalone. */
  public Map<Long, RecordLink.Position> produced() {
    ProducedLinks links = offset.links();
    return links == null ? Map.of() : links.last();
  }

  public StateReport state() {
    return SourceReports.of(offset.state());
  }

  /** The offset to store in place of this one. Empty if the command changes nothing. */
  public Optional<StoredOffset> apply(SourceCommand command) {
    ReplicationState after = CommandApplier.apply(command, offset.state());
    return after.revision() == offset.state().revision()
        ? Optional.empty()
        : Optional.of(new StoredOffset(offset.with(after)));
  }

  SourceOffset unwrap() {
    return offset;
  }
}
