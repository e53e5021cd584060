package io.walhouse.source.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Json;
import io.walhouse.source.postgres.Lsn;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.AbstractMap;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The source's Connect offset: {@code version}, {@code lsn}, a {@link ReferenceCommit}, and {@code
 * state} as gzipped JSON in base64, since an offset is flat and must fit a Kafka message. In a
 * worker, {@code links} holds the {@link ProducedLinks} in the same way; format 1 lacks them. Every
 * transaction that committed before {@code lsn} has been sent. The state is written out only when
 * an offset is stored.
 */
public final class SourceOffset extends AbstractMap<String, Object> {
  private static final long VERSION = 2;

  private final long lsn;
  private final Packed<ReplicationState> packed;
  private final ReferenceCommit witness;
  private final @Nullable Packed<ProducedLinks> links;

  public SourceOffset(long lsn, ReplicationState state) {
    this(lsn, new Packed<>(ReplicationState.class, state, null), ReferenceCommit.NONE, null);
  }

  private SourceOffset(
      long lsn,
      Packed<ReplicationState> packed,
      ReferenceCommit witness,
      @Nullable Packed<ProducedLinks> links) {
    this.witness = witness;
    this.lsn = lsn;
    this.packed = packed;
    this.links = links;
  }

  /** Stands for an offset that was never stored, or was lost. It belongs to no server. */
  public static SourceOffset none() {
    return new SourceOffset(0, ReplicationState.fresh("", 0, ""));
  }

  /** {@code previous} saves unpacking a state that has not changed. */
  public static SourceOffset read(Map<String, ?> offset, @Nullable SourceOffset previous) {
    if (offset.get("version") instanceof Number version
        && version.longValue() >= 1
        && version.longValue() <= VERSION
        && offset.get("lsn") instanceof Number lsn
        && offset.get("state") instanceof String state) {
      return new SourceOffset(
          lsn.longValue(),
          previous != null && previous.packed.text().equals(state)
              ? previous.packed
              : new Packed<>(ReplicationState.class, null, state),
          offset.get("witness_lsn") instanceof Number at
                  && offset.get("witness_us") instanceof Number micros
              ? new ReferenceCommit(at.longValue(), micros.longValue())
              : ReferenceCommit.NONE,
          offset.get("links") instanceof String links
              ? new Packed<>(ProducedLinks.class, null, links)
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

  public ReferenceCommit witness() {
    return witness;
  }

  public SourceOffset with(ReferenceCommit newWitness) {
    return new SourceOffset(lsn, packed, newWitness, links);
  }

  public ReplicationState state() {
    return packed.value();
  }

  public @Nullable ProducedLinks links() {
    return links == null ? null : links.value();
  }

  public SourceOffset with(ProducedLinks newLinks) {
    return new SourceOffset(
        lsn, packed, witness, new Packed<>(ProducedLinks.class, newLinks, null));
  }

  /** The same place in the stream and in Kafka, with an edited state. */
  public SourceOffset with(ReplicationState newState) {
    return new SourceOffset(
        lsn, new Packed<>(ReplicationState.class, newState, null), witness, links);
  }

  /** Each instance counts revisions by itself, so they decide only between equal positions. */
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
        same ? packed : new Packed<>(ReplicationState.class, newState, null),
        witness,
        null);
  }

  @Override
  public Set<Map.Entry<String, Object>> entrySet() {
    Map<String, Object> offset =
        new HashMap<>(Map.of("version", VERSION, "lsn", lsn, "state", packed.text()));
    offset.put("witness_lsn", witness.lsn());
    offset.put("witness_us", witness.micros());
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

  private static final class Packed<T> {
    private final Class<T> type;
    private @Nullable T value;
    private @Nullable String text;

    Packed(Class<T> type, @Nullable T value, @Nullable String text) {
      this.type = type;
      this.value = value;
      this.text = text;
    }

    synchronized T value() {
      if (value == null) {
        byte[] bytes = Base64.getDecoder().decode(requireNonNull(text));
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
          value = Json.read(new String(in.readAllBytes(), UTF_8), type);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      return value;
    }

    synchronized String text() {
      if (text == null) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
          out.write(Json.write(requireNonNull(value)).getBytes(UTF_8));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        text = Base64.getEncoder().encodeToString(bytes.toByteArray());
      }
      return text;
    }
  }
}
