package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.DaemonThreads;
import io.walhouse.contract.runtime.Polling;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP server. The JDK's own starts in a few milliseconds, and these routes need no more. */
public final class WebServer {
  private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
  private static final int MAX_BODY_BYTES = 256 << 10;

  /** An idle connection costs a socket and no thread, and is closed after the request's time. */
  private static final int MAX_CONNECTIONS = 2_000;

  private static final Polling LAST_REPLIES =
      Polling.every(Duration.ofMillis(10)).atMost(Duration.ofSeconds(1));

  private final AtomicInteger serving = new AtomicInteger();
  private final AccessGuard guard;
  private final HttpRouter router;

  private WebServer(AccessGuard guard, HttpRouter router) {
    this.guard = guard;
    this.router = router;
  }

  /** Serves until the process ends. */
  public static WebServer start(HttpEndpoint endpoint, HttpRouter router) {
    // Limits on slow and numerous clients, which the server takes only as properties.
    System.setProperty("sun.net.httpserver.maxReqTime", "20");
    System.setProperty("jdk.httpserver.maxConnections", String.valueOf(MAX_CONNECTIONS));
    WebServer web = new WebServer(new AccessGuard(endpoint), router);
    try {
      HttpServer server = HttpServer.create(endpoint.address(), MAX_CONNECTIONS);
      server.createContext("/", web::serve);
      server.setExecutor(Executors.newCachedThreadPool(DaemonThreads.named("walhouse-http")));
      server.start();
      LOG.info("Listening on {}", new HttpEndpoint(server.getAddress(), null));
      return web;
    } catch (IOException e) {
      throw new ActionableException(
          "Cannot listen on " + endpoint + ": " + e.getMessage() + ".",
          "Set HTTP_PORT to a free port.",
          e);
    }
  }

  /** Gives the replies that are under way a moment, before the process exits. */
  public void awaitReplies() {
    LAST_REPLIES.untilOrInterrupted(() -> serving.get() == 0);
  }

  private void serve(HttpExchange exchange) throws IOException {
    serving.incrementAndGet();
    try (exchange) {
      HttpReply reply = answer(exchange);
      byte[] body = reply.body().getBytes(UTF_8);
      Headers headers = exchange.getResponseHeaders();
      headers.set("Content-Type", reply.type());
      headers.set("Cache-Control", "no-store");
      headers.set("X-Content-Type-Options", "nosniff");
      headers.set("Cross-Origin-Resource-Policy", "same-origin");
      headers.set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.sendResponseHeaders(reply.status(), head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    } finally {
      serving.decrementAndGet();
    }
  }

  private HttpReply answer(HttpExchange exchange) throws IOException {
    String method =
        exchange.getRequestMethod().equals("HEAD") ? "GET" : exchange.getRequestMethod();
    Headers headers = exchange.getRequestHeaders();
    HttpReply refusal =
        router.isOpen(method, exchange.getRequestURI()) ? null : guard.check(headers);
    if (refusal != null) {
      return refusal;
    }
    byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
    if (body.length > MAX_BODY_BYTES) {
      return HttpReply.error(413, "The body is larger than " + (MAX_BODY_BYTES >> 10) + " KiB.");
    }
    String accept = requireNonNullElse(headers.getFirst("Accept"), "");
    try {
      return router.route(method, exchange.getRequestURI(), accept, new String(body, UTF_8));
    } catch (RuntimeException e) {
      // The server itself would drop the connection and say nothing.
      LOG.warn("{} {} failed: {}", method, exchange.getRequestURI().getRawPath(), e.toString(), e);
      return HttpReply.error(500, "The request failed. The log says why.");
    }
  }
}
