package io.walhouse.source.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.contract.Json;
import io.walhouse.contract.Problem;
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
 * The source's Connect offset: {@code version}, {@code lsn}, a {@link Witness}, and {@code state}
 * as gzipped JSON in base64, since an offset is flat and must fit a Kafka message. In a worker,
 * {@code links} holds the {@link Links} in the same way; format 1 lacks them. Every transaction
 * that committed before {@code lsn} has been sent. The state is written out only when an offset is
 * stored.
 */
public final class Checkpoint extends AbstractMap<String, Object> {
  private static final long VERSION = 2;

  private final long lsn;
  private final Packed<State> packed;
  private final Witness witness;
  private final @Nullable Packed<Links> links;

  public Checkpoint(long lsn, State state) {
    this(lsn, new Packed<>(State.class, state, null), Witness.NONE, null);
  }

  private Checkpoint(
      long lsn, Packed<State> packed, Witness witness, @Nullable Packed<Links> links) {
    this.witness = witness;
    this.lsn = lsn;
    this.packed = packed;
    this.links = links;
  }

  /** Stands for an offset that was never stored, or was lost. It belongs to no server. */
  public static Checkpoint none() {
    return new Checkpoint(0, State.fresh("", 0, ""));
  }

  /** {@code previous} saves unpacking a state that has not changed. */
  public static Checkpoint read(Map<String, ?> offset, @Nullable Checkpoint previous) {
    if (offset.get("version") instanceof Number version
        && version.longValue() >= 1
        && version.longValue() <= VERSION
        && offset.get("lsn") instanceof Number lsn
        && offset.get("state") instanceof String state) {
      return new Checkpoint(
          lsn.longValue(),
          previous != null && previous.packed.text().equals(state)
              ? previous.packed
              : new Packed<>(State.class, null, state),
          offset.get("witness_lsn") instanceof Number at
                  && offset.get("witness_us") instanceof Number micros
              ? new Witness(at.longValue(), micros.longValue())
              : Witness.NONE,
          offset.get("links") instanceof String links
              ? new Packed<>(Links.class, null, links)
              : null);
    }
    throw new Problem(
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

  public Witness witness() {
    return witness;
  }

  public Checkpoint with(Witness newWitness) {
    return new Checkpoint(lsn, packed, newWitness, links);
  }

  public State state() {
    return packed.value();
  }

  public @Nullable Links links() {
    return links == null ? null : links.value();
  }

  public Checkpoint with(Links newLinks) {
    return new Checkpoint(lsn, packed, witness, new Packed<>(Links.class, newLinks, null));
  }

  /** The same place in the stream and in Kafka, with an edited state. */
  public Checkpoint with(State newState) {
    return new Checkpoint(lsn, new Packed<>(State.class, newState, null), witness, links);
  }

  /** Each instance counts revisions by itself, so they decide only between equal positions. */
  public boolean isAfter(Checkpoint other) {
    return Comparator.comparingInt((Checkpoint one) -> one.state().history().epoch())
            .thenComparing(one -> !one.state().history().resync())
            .thenComparingLong(Checkpoint::lsn)
            .thenComparingLong(one -> one.state().revision())
            .compare(this, other)
        > 0;
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  public Checkpoint advance(long newLsn, State newState) {
    boolean same = newState.revision() == state().revision();
    return new Checkpoint(
        newLsn, same ? packed : new Packed<>(State.class, newState, null), witness, null);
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
