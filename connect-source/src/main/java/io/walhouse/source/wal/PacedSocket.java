package io.walhouse.source.wal;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.util.concurrent.locks.LockSupport;

/**
 * A socket that reads in large batches, with pauses between them, while traffic is heavy.
 *
 * <p>The WAL sender calls {@code send()} once for each row. If the reader keeps up, each call
 * becomes a packet and a wake-up, which more than doubles the cost on both sides. If the reader
 * stays away, the receive window fills and the kernel joins the calls. Light traffic is read at
 * once.
 */
final class PacedSocket extends Socket {
  private static final int BUFFER_BYTES = 4 << 20;
  private static final int LOCAL_WINDOW_BYTES = 32 << 10;
  private static final long PACE_NANOS = 20_000_000;
  private static final long HEAVY_BYTES_PER_PACE = 64 << 10;

  /** The driver looks for a pending message with a read that has this timeout. */
  private static final int PROBE_MILLIS = 1;

  private final byte[] buffer = new byte[BUFFER_BYTES];
  private final InputStream input = new Input();
  private int position;
  private int limit;
  private long windowStart = System.nanoTime();
  private long windowBytes;
  private long due = windowStart;

  @Override
  public void connect(SocketAddress address, int timeout) throws IOException {
    // Across a network a small window would cap the rate at one window for each round trip.
    if (address instanceof InetSocketAddress host
        && !host.isUnresolved()
        && host.getAddress().isLoopbackAddress()) {
      setReceiveBufferSize(LOCAL_WINDOW_BYTES);
    }
    super.connect(address, timeout);
  }

  @Override
  public InputStream getInputStream() {
    return input;
  }

  /** Whether bytes are buffered, after reading the next batch if its pause is over. */
  boolean hasBytes() throws IOException {
    if (position == limit && System.nanoTime() - due >= 0) {
      position = 0;
      limit = 0;
      readAvailable();
    }
    return position < limit;
  }

  /** Returns when bytes may be there, or after about {@code millis}. */
  void await(int millis) throws IOException {
    long early = due - System.nanoTime();
    if (early > 0) {
      LockSupport.parkNanos(early);
    } else if (position == limit) {
      int usual = getSoTimeout();
      setSoTimeout(millis);
      try {
        if (!fill()) {
          throw new EOFException("The server closed the connection");
        }
      } catch (SocketTimeoutException e) {
        // Nothing came.
      } finally {
        setSoTimeout(usual);
      }
    }
  }

  private boolean fill() throws IOException {
    position = 0;
    limit = 0;
    int count = super.getInputStream().read(buffer);
    if (count < 0) {
      return false;
    }
    limit = count;
    readAvailable();
    return true;
  }

  private void readAvailable() throws IOException {
    InputStream raw = super.getInputStream();
    while (limit < buffer.length && raw.available() > 0) {
      limit += raw.read(buffer, limit, buffer.length - limit);
    }
    long now = System.nanoTime();
    windowBytes += limit;
    if (now - windowStart >= PACE_NANOS) {
      boolean heavy = windowBytes * PACE_NANOS / (now - windowStart) >= HEAVY_BYTES_PER_PACE;
      due = heavy && limit < buffer.length ? now + PACE_NANOS : now;
      windowStart = now;
      windowBytes = 0;
    }
  }

  private final class Input extends InputStream {
    @Override
    public int available() {
      return limit - position;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      if (position == limit) {
        if (getSoTimeout() == PROBE_MILLIS) {
          throw new SocketTimeoutException();
        }
        if (!fill()) {
          return -1;
        }
      }
      int count = Math.min(length, limit - position);
      System.arraycopy(buffer, position, target, offset, count);
      position += count;
      return count;
    }

    @Override
    public void close() throws IOException {
      PacedSocket.this.close();
    }
  }
}
