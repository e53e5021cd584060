package io.walhouse.standalone.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.walhouse.standalone.http.ApiRequest;
import io.walhouse.standalone.http.HttpReply;
import io.walhouse.standalone.http.HttpRouter;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;

/** Health, status and the page. The page's files hold no data, so they need no token. */
public final class StatusApi {
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

  private static final Duration FAILURE_WAIT = Duration.ofSeconds(10);

  private final PipelineMonitor monitor;

  public StatusApi(PipelineMonitor monitor) {
    this.monitor = monitor;
  }

  public void addTo(HttpRouter router) {
    router.addOpen("/|/health", StatusApi::home);
    router.addOpen("/ready", request -> ready());
    router.addOpen(
        "/page/(page\\.css|icon\\.svg|(?:page|api|attention|chart|format|jobs|tables)\\.js)",
        request -> file(request.parameters().get(0)));
    router.add(
        "GET",
        "/api/status",
        request -> HttpReply.json(200, monitor.of(request.connector()).report()));
    router.add("GET", "/api/failure", request -> failure());
    router.add(
        "GET",
        "/api/history",
        request ->
            HttpReply.json(200, Map.of("points", monitor.of(request.connector()).history())));
  }

  private static HttpReply home(ApiRequest request) {
    return request.uri().getPath().equals("/")
            && request.accept().startsWith("text/html,application/xhtml+xml")
        ? file("index.html")
        : HttpReply.text(200, "ok");
  }

  /** The process exits right after a failure, so only a request that is waiting learns of it. */
  private HttpReply failure() throws InterruptedException {
    return HttpReply.json(
        200, monitor.awaitFailure(FAILURE_WAIT) ? monitor.of(null).report() : Map.of());
  }

  private HttpReply ready() {
    PipelineState state = monitor.of(null).state();
    return HttpReply.text(state.isReady() ? 200 : 503, state.toString());
  }

  private static HttpReply file(String name) {
    try (InputStream in = requireNonNull(StatusApi.class.getResourceAsStream("page/" + name))) {
      String type = TYPES.get(name.substring(name.indexOf('.') + 1));
      return new HttpReply(200, type + "; charset=utf-8", new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
