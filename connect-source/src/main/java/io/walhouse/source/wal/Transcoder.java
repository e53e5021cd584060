package io.walhouse.source.wal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.source.postgres.PostgresException;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns the stream's texts from the database's encoding into UTF-8. If the WAL sender did that, one
 * byte without a Unicode character would end the stream at the same change forever. Postgres is
 * asked once for each character, so the result is the same as in a query.
 */
public final class Transcoder {
  private static final byte[] REPLACEMENT = RowDamage.REPLACEMENT.getBytes(UTF_8);
  private static final String UNCHECKED = "SQL_ASCII";

  private final String encoding;
  private final PostgresSession session;
  private final Map<Integer, Optional<byte[]>> characters = new HashMap<>();
  private boolean replaced;

  private Transcoder(String encoding, PostgresSession session) {
    this.encoding = encoding;
    this.session = session;
  }

  /** Null where the WAL sender's own conversion is used. */
  public static @Nullable Transcoder of(PostgresSession session, String publication) {
    return rawEncoding(session, publication)
        .map(encoding -> new Transcoder(encoding, session))
        .orElse(null);
  }

  /**
   * The encoding in which to stream, unless the conversion cannot fail. The driver sends the
   * publication's name in UTF-8, so that must read the same in both.
   */
  static Optional<String> rawEncoding(PostgresSession session, String publication) {
    return Optional.ofNullable(session.driver().getParameterStatus("server_encoding"))
        .filter(name -> !name.equals("UTF8") && !name.equals("LATIN1"))
        .filter(
            name ->
                name.equals(UNCHECKED)
                    || publication.chars().allMatch(character -> character < 0x80));
  }

  /** Whether the last {@link #tuples} met a byte that is no character. */
  boolean hasReplaced() {
    return replaced;
  }

  /** The rest of a row's message, which is one or two tagged tuples. */
  ByteBuffer tuples(ByteBuffer in) {
    replaced = false;
    ByteArrayOutputStream out = new ByteArrayOutputStream(0);
    int start = in.position();
    int copied = start;
    while (in.hasRemaining()) {
      in.get();
      for (int columns = in.getChar(); columns > 0; columns--) {
        int length = in.get() == 't' ? in.getInt() : 0;
        int from = in.position();
        in.position(from + length);
        byte[] text = convert(in.array(), in.arrayOffset() + from, length);
        if (text != null) {
          out.write(in.array(), in.arrayOffset() + copied, from - Integer.BYTES - copied);
          out.writeBytes(ByteBuffer.allocate(Integer.BYTES).putInt(text.length).array());
          out.writeBytes(text);
          copied = in.position();
        }
      }
    }
    if (copied == start) {
      return in.position(start);
    }
    out.write(in.array(), in.arrayOffset() + copied, in.position() - copied);
    return ByteBuffer.wrap(out.toByteArray());
  }

  String name(byte[] bytes, int from, int length) {
    byte[] text = convert(bytes, from, length);
    return text == null ? new String(bytes, from, length, UTF_8) : new String(text, UTF_8);
  }

  /** Null if the text is the same in UTF-8. */
  private byte @Nullable [] convert(byte[] bytes, int from, int length) {
    int end = from + length;
    int at = from;
    while (at < end && bytes[at] >= 0) {
      at++;
    }
    if (at == end) {
      return null;
    }
    if (encoding.equals(UNCHECKED)) {
      byte[] valid = new String(bytes, from, length, UTF_8).getBytes(UTF_8);
      boolean same = Arrays.equals(valid, 0, valid.length, bytes, from, end);
      replaced |= !same;
      return same ? null : valid;
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream(length + length / 8);
    out.write(bytes, from, at - from);
    while (at < end) {
      if (bytes[at] >= 0) {
        out.write(bytes[at++]);
      } else {
        int character = 0;
        for (int last = Math.min(end, at + width(bytes[at] & 0xff)); at < last; at++) {
          character = character << 8 | (bytes[at] & 0xff);
        }
        Optional<byte[]> known = characters.computeIfAbsent(character, this::ask);
        replaced |= known.isEmpty();
        out.writeBytes(known.orElse(REPLACEMENT));
      }
    }
    return out.toByteArray();
  }

  /**
   * The EUC family has the only other encodings with characters of several bytes that a database
   * can convert.
   */
  private int width(int first) {
    if (!encoding.startsWith("EUC")) {
      return 1;
    }
    return first == 0x8f ? 3 : first == 0x8e && encoding.equals("EUC_TW") ? 4 : 2;
  }

  private Optional<byte[]> ask(int character) {
    try {
      return session.first(
          "SELECT convert('\\x%x', %s, 'UTF8')".formatted(character, PostgresSql.literal(encoding)),
          row -> row.getBytes(1));
    } catch (PostgresException e) {
      if (e.isUndecodable()) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
