package io.walhouse.diagnostics.verify;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.walhouse.contract.ActionableException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;

/**
 * Matches the rows of two servers that arrive in any order. Equal rows cancel out. When too many
 * wait for their match, they are split into temporary files by key, and each file is matched on its
 * own.
 */
final class RowMatcher implements AutoCloseable {
  private static final long MAX_BYTES = 24 << 20;
  private static final int ENTRY_BYTES = 120;
  private static final int FILE_BITS = 6;

  private final int depth;
  private final Map<String, Balance> open = new HashMap<>();
  private final List<Spill> spills = new ArrayList<>();
  private long bytes;
  private boolean closed;

  /** The source's rows of one key, minus the destination's. */
  private static final class Balance {
    long rows;
    long digests;
  }

  /** Takes a key that did not cancel out, and how many more rows the source has of it. */
  interface Mismatches {
    void accept(String key, long surplus) throws InterruptedException;
  }

  RowMatcher() {
    this(0);
  }

  private RowMatcher(int depth) {
    this.depth = depth;
  }

  /**
   * {@code sign} is 1 for the source, and -1 for the destination. Throws once closed, which stops
   * the other side's reader.
   */
  synchronized void add(ComparedRow row, int sign) {
    if (closed) {
      throw new CancellationException();
    }
    try {
      add(row.key(), sign, sign * row.digest());
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private void add(String key, long rows, long digests) throws IOException {
    if (!spills.isEmpty()) {
      spills
          .get((int) (ValueDigest.of(key) >>> (depth * FILE_BITS)) & ((1 << FILE_BITS) - 1))
          .write(key, rows, digests);
      return;
    }
    Balance balance = open.get(key);
    if (balance == null) {
      balance = new Balance();
      open.put(key, balance);
      bytes += ENTRY_BYTES + key.length();
    }
    balance.rows += rows;
    balance.digests += digests;
    if (balance.rows == 0 && balance.digests == 0) {
      open.remove(key);
      bytes -= ENTRY_BYTES + key.length();
    } else if (bytes > MAX_BYTES && open.size() > 1) {
      spill();
    }
  }

  private void spill() throws IOException {
    while (spills.size() < 1 << FILE_BITS) {
      spills.add(new Spill());
    }
    for (Map.Entry<String, Balance> entry : open.entrySet()) {
      add(entry.getKey(), entry.getValue().rows, entry.getValue().digests);
    }
    open.clear();
  }

  synchronized void drain(Mismatches mismatches) throws InterruptedException {
    for (Map.Entry<String, Balance> entry : open.entrySet()) {
      mismatches.accept(entry.getKey(), entry.getValue().rows);
    }
    for (Spill spill : spills) {
      try (RowMatcher part = new RowMatcher(depth + 1)) {
        spill.replay(part);
        part.drain(mismatches);
      } catch (IOException e) {
        throw failure(e);
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    try {
      for (Spill spill : spills) {
        spill.file.close();
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private static ActionableException failure(IOException e) {
    return new ActionableException(
        "Cannot use a temporary file: " + e.getMessage() + ".",
        "Start Java with -Djava.io.tmpdir set to a folder that has room.",
        e);
  }

  private static final class Spill {
    final FileChannel file =
        FileChannel.open(
            Files.createTempFile("walhouse-verify", null),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    private final BufferedOutputStream out =
        new BufferedOutputStream(Channels.newOutputStream(file), 1 << 15);
    private final ByteBuffer head = ByteBuffer.allocate(20);

    Spill() throws IOException {}

    void write(String key, long rows, long digests) throws IOException {
      out.write(head.clear().putLong(rows).putLong(digests).putInt(key.length()).array());
      out.write(key.getBytes(ISO_8859_1));
    }

    void replay(RowMatcher matcher) throws IOException {
      out.flush();
      try (InputStream in =
          new BufferedInputStream(Channels.newInputStream(file.position(0)), 1 << 16)) {
        while (in.readNBytes(head.array(), 0, head.capacity()) > 0) {
          matcher.add(
              new String(in.readNBytes(head.getInt(16)), ISO_8859_1),
              head.getLong(0),
              head.getLong(8));
        }
      }
    }
  }
}
