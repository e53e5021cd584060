package io.walhouse.source.state;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.source.postgres.Lsn;
import java.util.AbstractMap;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The source's Connect offset: {@code version}, {@code lsn}, a {@link ReferenceCommit}, and {@code
 * state} as gzipped JSON in base64, since an offset is flat and must fit a Kafka message. In a
 * worker, {@code links} holds the {@link ProducedLinks} in the same way; format 1 lacks them, and
 * format 3 allows {@link ColumnarJson} in both. Every transaction that committed before {@code lsn}
 * has been sent. The state is written out only when an offset is stored.
 */
public final class SourceOffset extends AbstractMap<String, Object> {
  private static final long VERSION = 3;

  private final long lsn;
  private final long catalogLsn;
  private final CompressedJson<ReplicationState> state;
  private final ReferenceCommit referenceCommit;
  private final @Nullable CompressedJson<ProducedLinks> links;

  public SourceOffset(long lsn, ReplicationState state) {
    this(
        lsn,
        0,
        new CompressedJson<>(ReplicationState.class, state, null),
        ReferenceCommit.NONE,
        null);
  }

  private SourceOffset(
      long lsn,
      long catalogLsn,
      CompressedJson<ReplicationState> state,
      ReferenceCommit referenceCommit,
      @Nullable CompressedJson<ProducedLinks> links) {
    this.referenceCommit = referenceCommit;
    this.lsn = lsn;
    this.catalogLsn = catalogLsn;
    this.state = state;
    this.links = links;
  }

  /** Stands for an offset that was never stored, or was lost. It belongs to no server. */
  public static SourceOffset none() {
    return new SourceOffset(0, ReplicationState.fresh("", 0, ""));
  }

  /**
   * Parses a stored offset. If {@code previous} has the same state, it is not decompressed again.
   */
  public static SourceOffset read(Map<String, ?> offset, @Nullable SourceOffset previous) {
    if (offset.get("version") instanceof Number version
        && version.longValue() >= 1
        && version.longValue() <= VERSION
        && offset.get("lsn") instanceof Number lsn
        && offset.get("state") instanceof String text) {
      return new SourceOffset(
          lsn.longValue(),
          offset.get("catalog_lsn") instanceof Number catalog ? catalog.longValue() : 0,
          previous != null && previous.state.text().equals(text)
              ? previous.state
              : new CompressedJson<>(ReplicationState.class, null, text),
          offset.get("witness_lsn") instanceof Number at
                  && offset.get("witness_us") instanceof Number micros
              ? new ReferenceCommit(at.longValue(), micros.longValue())
              : ReferenceCommit.NONE,
          offset.get("links") instanceof String links
              ? new CompressedJson<>(ProducedLinks.class, null, links)
              : null);
    }
    throw new ActionableException(
        "The stored offset has format version "
            + offset.get("version")
            + ", and this release reads up to "
            + VERSION
            + ".",
        "Run the release that wrote it, or a later one.");
  }

  public long lsn() {
    return lsn;
  }

  /**
   * Where the stream stood when the catalog was last read. The state shows all DDL that other
   * sessions could see before this position was written.
   */
  public long catalogLsn() {
    return catalogLsn;
  }

  public SourceOffset withCatalogLsn(long position) {
    return new SourceOffset(lsn, position, state, referenceCommit, links);
  }

  /** About what it takes in Kafka. This packs the state, which is slow for many tables. */
  public int bytes() {
    return Json.write(this).length();
  }

  public ReferenceCommit referenceCommit() {
    return referenceCommit;
  }

  public SourceOffset with(ReferenceCommit commit) {
    return new SourceOffset(lsn, catalogLsn, state, commit, links);
  }

  public ReplicationState state() {
    return state.value();
  }

  public @Nullable ProducedLinks links() {
    return links == null ? null : links.value();
  }

  public SourceOffset with(ProducedLinks newLinks) {
    return new SourceOffset(
        lsn,
        catalogLsn,
        state,
        referenceCommit,
        new CompressedJson<>(ProducedLinks.class, newLinks, null));
  }

  /** The same place in the stream and in Kafka, with an edited state. */
  public SourceOffset with(ReplicationState newState) {
    return new SourceOffset(
        lsn,
        catalogLsn,
        new CompressedJson<>(ReplicationState.class, newState, null),
        referenceCommit,
        links);
  }

  /**
   * Orders by epoch, then position. Each process counts state revisions by itself, so they only
   * break ties.
   */
  public boolean isAfter(SourceOffset other) {
    return Comparator.comparingInt((SourceOffset one) -> one.state().history().epoch())
            .thenComparing(one -> !one.state().history().resync())
            .thenComparingLong(SourceOffset::lsn)
            .thenComparingLong(one -> one.state().revision())
            .compare(this, other)
        > 0;
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  public SourceOffset advance(long newLsn, ReplicationState newState) {
    boolean same = newState.revision() == state().revision();
    return new SourceOffset(
        newLsn,
        catalogLsn,
        same ? state : new CompressedJson<>(ReplicationState.class, newState, null),
        referenceCommit,
        null);
  }

  @Override
  public Set<Map.Entry<String, Object>> entrySet() {
    Map<String, Object> offset =
        new HashMap<>(Map.of("version", VERSION, "lsn", lsn, "state", state.text()));
    offset.put("catalog_lsn", catalogLsn);
    offset.put("witness_lsn", referenceCommit.lsn());
    offset.put("witness_us", referenceCommit.micros());
    if (links != null) {
      offset.put("links", links.text());
    }
    return offset.entrySet();
  }

  /** The state holds keys of rows, which do not belong in a log. */
  @Override
  public String toString() {
    return Lsn.format(lsn);
  }
}
