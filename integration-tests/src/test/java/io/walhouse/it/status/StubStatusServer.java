package io.walhouse.it.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.walhouse.testkit.Unchecked;
import io.walhouse.testkit.WalhouseProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.ZipFile;

/** Serves the page of the built jar on loopback, with a status that the test makes up. */
final class StubStatusServer implements AutoCloseable {
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private final ZipFile jar = Unchecked.get(() -> new ZipFile(WalhouseProcess.jar().toFile()));
  private final HttpServer server =
      Unchecked.get(
          () -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
  private final ObjectNode status;
  private String refusal;

  StubStatusServer(ObjectNode status) {
    this.status = status;
    server.createContext("/", this::serve);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  }

  synchronized void edit(Consumer<ObjectNode> change) {
    change.accept(status);
  }

  synchronized void refuseActions(String error) {
    refusal = error;
  }

  private synchronized void serve(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    if (path.equals("/api/status")) {
      reply(exchange, 200, status.toString());
    } else if (path.equals("/api/history")) {
      reply(exchange, 200, "{\"points\": []}");
    } else if (path.startsWith("/api/backfill/")) {
      act(exchange, path.split("/", -1));
    } else if (path.startsWith("/api/")) {
      reply(exchange, 404, "{}");
    } else {
      String name = path.equals("/") ? "/page/index.html" : path;
      exchange
          .getResponseHeaders()
          .set("Content-Type", TYPES.get(name.substring(name.indexOf('.') + 1)));
      reply(
          exchange,
          200,
          new String(
              jar.getInputStream(jar.getEntry("io/walhouse/standalone/status" + name))
                  .readAllBytes(),
              UTF_8));
    }
  }

  /** Like Walhouse behind a proxy that rewrites Host, it needs the page's own header. */
  private void act(HttpExchange exchange, String[] path) throws IOException {
    if (refusal != null || !exchange.getRequestHeaders().containsKey("X-Requested-With")) {
      reply(exchange, 503, status.objectNode().put("error", refusal).toString());
      return;
    }
    status
        .path("jobs")
        .valueStream()
        .filter(job -> job.path("id").asText().equals(path[3]))
        .forEach(
            job ->
                ((ObjectNode) job).put("status", path[4].equals("pause") ? "paused" : "running"));
    reply(exchange, 200, "{}");
  }

  private static void reply(HttpExchange exchange, int code, String body) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(code, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    }
  }

  void stop() {
    server.stop(0);
  }

  @Override
  public void close() throws IOException {
    stop();
    jar.close();
  }
}
