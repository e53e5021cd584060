package io.walhouse.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Passes each byte on after a delay, and does not limit the bandwidth: up to 32 MB are on their
 * way.
 *
 * @param handshake how long nothing can be sent after the start
 */
record DelayRelay(Duration delay, Duration handshake) implements TcpProxy.Relay {
  private static final int MAX_BYTES = 32 << 20;
  private static final int PACKET_BYTES = 128 << 10;

  /** After a short read, more bytes get this long to gather, as they would in a network card. */
  private static final long GATHER_NANOS = 1_000_000;

  /** No bytes stand for the end. */
  @SuppressWarnings("ArrayRecordComponent") // Packets are never compared.
  private record Packet(long due, byte[] bytes) {}

  @Override
  public void run(InputStream in, OutputStream out, OutputStream back) throws IOException {
    BlockingQueue<Packet> packets = new LinkedBlockingQueue<>();
    Semaphore room = new Semaphore(MAX_BYTES);
    TcpProxy.inBackground(() -> receive(in, packets, room));
    try {
      while (true) {
        Packet packet = Unchecked.get(packets::take);
        for (long early; (early = packet.due() - System.nanoTime()) > 0; ) {
          LockSupport.parkNanos(early);
        }
        if (packet.bytes().length == 0) {
          return;
        }
        out.write(packet.bytes());
        room.release(packet.bytes().length);
      }
    } finally {
      // The receiver then gets to see that its socket is closed.
      room.release(MAX_BYTES);
    }
  }

  private void receive(InputStream in, BlockingQueue<Packet> packets, Semaphore room) {
    long connected = System.nanoTime() + handshake.toNanos();
    byte[] buffer = new byte[PACKET_BYTES];
    try {
      for (int size; (size = in.read(buffer)) >= 0; ) {
        room.acquireUninterruptibly(size);
        packets.add(
            new Packet(
                Math.max(connected, System.nanoTime()) + delay.toNanos(),
                Arrays.copyOf(buffer, size)));
        if (size < PACKET_BYTES / 8) {
          LockSupport.parkNanos(GATHER_NANOS);
        }
      }
    } catch (IOException broken) {
      // That is an end like any other.
    }
    packets.add(new Packet(System.nanoTime() + delay.toNanos(), new byte[0]));
  }
}
