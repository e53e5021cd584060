package io.walhouse.bench.nats;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;

/** Publishes over a raw socket, which leaves almost all CPU time to the measured subscriber. */
final class NatsPublisher implements AutoCloseable {
  static final String SUBJECTS = "events.*";

  private static final String HEAD = "{\"user\":\"u-";
  private static final String TAIL =
      "\",\"action\":\"page_view\",\"path\":\"/products/list?sort=price\",\"agent\":\"Firefox/130\"}";
  private static final long FIRST = 1_000_000_000;

  /** The payload of the message with a {@code number}, in ClickHouse's SQL. */
  static final String PAYLOAD_SQL =
      "concat('%s', toString(number + %d), '%s')".formatted(HEAD, FIRST, TAIL);

  private final Socket socket;
  private final OutputStream out;
  private final byte[] frame;
  private final int subjectDigit;
  private final int lastDigit;
  private long sent;

  NatsPublisher(int port) throws IOException {
    String payload = HEAD + FIRST + TAIL;
    String text = "PUB events.0 " + payload.length() + "\r\n" + payload + "\r\n";
    frame = text.getBytes(US_ASCII);
    subjectDigit = text.indexOf('0');
    lastDigit = text.indexOf(TAIL) - 1;
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    out = new BufferedOutputStream(socket.getOutputStream(), 64 << 10);
    out.write("CONNECT {\"verbose\":false}\r\n".getBytes(US_ASCII));
  }

  /** Sends the next messages, to ten subjects in turn, until that many have been sent. */
  void publishUpTo(long count) throws IOException {
    for (; sent < count; sent++) {
      frame[subjectDigit] = frame[lastDigit];
      out.write(frame);
      for (int digit = lastDigit; ++frame[digit] > '9'; digit--) {
        frame[digit] = '0';
      }
    }
    out.flush();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
