package io.walhouse.source.nats;

/**
 * What the reply subject of a JetStream message says about it. The client's own parser makes a
 * dozen objects for each message.
 */
record AckSubject(boolean repeated, long sequence, long nanos) {
  private static final int SHORT_TOKENS = 9;

  /**
   * Reads {@code $JS.ACK.stream.consumer.deliveries.sequence.delivery.time.pending}, or the longer
   * form, which has a domain and an account before the stream and may go on after the end.
   */
  static AckSubject parse(String subject) {
    int[] ends = new int[SHORT_TOKENS + 1];
    int dots = 0;
    for (int at = subject.indexOf('.');
        at >= 0 && dots < ends.length;
        at = subject.indexOf('.', at + 1)) {
      ends[dots++] = at;
    }
    int sequence = dots < SHORT_TOKENS ? 5 : 7;
    return new AckSubject(
        number(subject, ends, sequence - 1) > 1,
        number(subject, ends, sequence),
        number(subject, ends, sequence + 2));
  }

  private static long number(String subject, int[] ends, int token) {
    return Long.parseLong(subject, ends[token - 1] + 1, ends[token], 10);
  }
}
