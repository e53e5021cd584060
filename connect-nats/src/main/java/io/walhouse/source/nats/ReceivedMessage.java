package io.walhouse.source.nats;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.walhouse.contract.ByteSlice;

/**
 * A message, as a {@link MessageBatch} gives it back.
 *
 * @param nanos since 1970: when the stream stored it, or else when it arrived here
 * @param serial its sequence in the stream or the subscription, plus a number that identifies the
 *     stream or subscription
 * @param reply where to acknowledge it; empty in Core NATS
 */
record ReceivedMessage(
    long nanos, long serial, ByteSlice subject, ByteSlice reply, ByteSlice payload) {
  private static final byte[] DIGITS = "0123456789abcdef".getBytes(US_ASCII);

  /**
   * A version 7 UUID of the time and the serial, so every delivery of a stored message has the
   * same. The time keeps apart the messages of a stream that was created anew. Tables store it, so
   * the layout is fixed.
   */
  ByteSlice id() {
    long millis = nanos / 1_000_000;
    byte[] text = new byte[36];
    text[8] = text[13] = text[18] = text[23] = '-';
    hex(millis >>> 16, text, 0, 8);
    hex(millis, text, 9, 13);
    hex(0x7000 | (nanos % 1_000_000 * 4096 / 1_000_000), text, 14, 18);
    hex(0x8000 | ((serial >>> 48) & 0x3fff), text, 19, 23);
    hex(serial, text, 24, 36);
    return ByteSlice.of(text);
  }

  private static void hex(long value, byte[] text, int from, int to) {
    for (int i = to - 1; i >= from; i--, value >>>= 4) {
      text[i] = DIGITS[(int) value & 15];
    }
  }
}
