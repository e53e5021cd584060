package io.walhouse.it.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import io.walhouse.testkit.Unchecked;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPInputStream;

/** Takes Sentry's reports on loopback. */
final class SentryReceiver implements AutoCloseable {
  final List<String> envelopes = new CopyOnWriteArrayList<>();

  private final HttpServer server =
      Unchecked.get(
          () -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));

  SentryReceiver() {
    server.createContext(
        "/api/42/envelope/",
        exchange -> {
          try (exchange) {
            envelopes.add(
                new String(new GZIPInputStream(exchange.getRequestBody()).readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(200, -1);
          }
        });
    server.start();
  }

  String dsn() {
    return "http://key@127.0.0.1:" + server.getAddress().getPort() + "/42";
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
