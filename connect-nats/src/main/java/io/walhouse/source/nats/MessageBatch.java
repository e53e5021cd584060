package io.walhouse.source.nats;

import io.walhouse.contract.ByteSlice;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Messages of one subject that are polled, confirmed and acknowledged together. They lie in one
 * array, so that a full buffer takes the memory that it is charged and gives the garbage collector
 * nothing to trace. One thread at a time adds; any may read what has been added.
 */
final class MessageBatch {
  private static final int HEADER_BYTES = 2 * Long.BYTES + 3 * Integer.BYTES;
  private static final int OVERHEAD_BYTES = 200;

  final MessageBuffer.Inbox inbox;
  final long openedNanos = System.nanoTime();

  /** How many of its records a worker has yet to confirm. */
  final AtomicInteger unconfirmed = new AtomicInteger();

  private final ByteBuffer bytes;
  private long lowest = Long.MAX_VALUE;
  private long highest = Long.MIN_VALUE;
  private volatile int size;

  MessageBatch(MessageBuffer.Inbox inbox, int capacity) {
    this.inbox = inbox;
    bytes = ByteBuffer.allocate(capacity);
  }

  static int bytesFor(String subject, String reply, byte[] payload) {
    return HEADER_BYTES + subject.length() + reply.length() + payload.length;
  }

  static int chargeFor(int capacity) {
    return capacity + OVERHEAD_BYTES;
  }

  int charge() {
    return chargeFor(bytes.capacity());
  }

  int usedBytes() {
    return bytes.position();
  }

  int freeBytes() {
    return bytes.remaining();
  }

  int size() {
    return size;
  }

  void add(long nanos, long serial, String subject, String reply, byte[] payload) {
    int before = size;
    bytes.putLong(nanos).putLong(serial);
    put(subject);
    put(reply);
    bytes.putInt(payload.length).put(payload);
    lowest = Math.min(lowest, serial);
    highest = Math.max(highest, serial);
    size = before + 1;
  }

  /** For the thread that adds. */
  boolean holds(long nanos, long serial) {
    return serial >= lowest
        && serial <= highest
        && messages().stream().anyMatch(held -> held.serial() == serial && held.nanos() == nanos);
  }

  /** The client makes one char of each byte of a subject, whatever its encoding. */
  private void put(String subject) {
    int start = bytes.putInt(subject.length()).position();
    byte[] array = bytes.array();
    for (int i = 0; i < subject.length(); i++) {
      array[start + i] = (byte) subject.charAt(i);
    }
    bytes.position(start + subject.length());
  }

  List<ReceivedMessage> messages() {
    int count = size;
    ByteBuffer in = ByteBuffer.wrap(bytes.array());
    List<ReceivedMessage> messages = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      messages.add(
          new ReceivedMessage(in.getLong(), in.getLong(), slice(in), slice(in), slice(in)));
    }
    return messages;
  }

  private static ByteSlice slice(ByteBuffer in) {
    int length = in.getInt();
    int start = in.position();
    in.position(start + length);
    return new ByteSlice(in.array(), in.arrayOffset() + start, length);
  }
}
