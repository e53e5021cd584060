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
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The source's Connect offset: {@code version}, {@code lsn}, a {@link Witness}, and {@code state}
 * as gzipped JSON in base64, since an offset is flat and must fit a Kafka message. Every
 * transaction that committed before {@code lsn} has been sent. The state is written out only when
 * an offset is stored.
 */
public final class Checkpoint extends AbstractMap<String, Object> {
  private static final long VERSION = 1;

  private final long lsn;
  private final Packed packed;
  private final Witness witness;

  public Checkpoint(long lsn, State state) {
    this(lsn, new Packed(state, null), Witness.NONE);
  }

  private Checkpoint(long lsn, Packed packed, Witness witness) {
    this.witness = witness;
    this.lsn = lsn;
    this.packed = packed;
  }

  /** Stands for an offset that was never stored, or was lost. It belongs to no server. */
  public static Checkpoint none() {
    return new Checkpoint(0, State.fresh("", 0, ""));
  }

  /** {@code previous} saves unpacking a state that has not changed. */
  public static Checkpoint read(Map<String, ?> offset, @Nullable Checkpoint previous) {
    if (offset.get("version") instanceof Number version
        && version.longValue() == VERSION
        && offset.get("lsn") instanceof Number lsn
        && offset.get("state") instanceof String state) {
      return new Checkpoint(
          lsn.longValue(),
          previous != null && previous.packed.text().equals(state)
              ? previous.packed
              : new Packed(null, state),
          offset.get("witness_lsn") instanceof Number at
                  && offset.get("witness_us") instanceof Number micros
              ? new Witness(at.longValue(), micros.longValue())
              : Witness.NONE);
    }
    throw new Problem(
        "The stored offset has format version "
            + offset.get("version")
            + ", and this release reads "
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
    return new Checkpoint(lsn, packed, newWitness);
  }

  public State state() {
    return packed.state();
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
    return new Checkpoint(newLsn, same ? packed : new Packed(newState, null), witness);
  }

  @Override
  public Set<Map.Entry<String, Object>> entrySet() {
    return Map.<String, Object>of(
            "version",
            VERSION,
            "lsn",
            lsn,
            "witness_lsn",
            witness.lsn(),
            "witness_us",
            witness.micros(),
            "state",
            packed.text())
        .entrySet();
  }

  /** The state holds keys of rows, which do not belong in a log. */
  @Override
  public String toString() {
    return Lsn.format(lsn);
  }

  private static final class Packed {
    private @Nullable State state;
    private @Nullable String text;

    Packed(@Nullable State state, @Nullable String text) {
      this.state = state;
      this.text = text;
    }

    synchronized State state() {
      if (state == null) {
        byte[] bytes = Base64.getDecoder().decode(requireNonNull(text));
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
          state = Json.read(new String(in.readAllBytes(), UTF_8), State.class);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      return state;
    }

    synchronized String text() {
      if (text == null) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
          out.write(Json.write(requireNonNull(state)).getBytes(UTF_8));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        text = Base64.getEncoder().encodeToString(bytes.toByteArray());
      }
      return text;
    }
  }
}
