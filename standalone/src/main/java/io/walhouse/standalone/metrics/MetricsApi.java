package io.walhouse.standalone.metrics;

import io.walhouse.standalone.http.HttpReply;
import io.walhouse.standalone.http.HttpRouter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** {@code GET /metrics}. Values are read at each scrape, and Micrometer is loaded at the first. */
public final class MetricsApi {
  private static final String PATH = "/metrics";
  private static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private final List<Consumer<MeterCollector>> writers = new ArrayList<>();
  private boolean open;

  /** {@code writer} is called at each scrape, on the HTTP server's threads. */
  public void add(Consumer<MeterCollector> writer) {
    writers.add(writer);
  }

  /** Serves this route, and no other, to any client that reaches the port. */
  public void openToAll() {
    open = true;
  }

  public void addTo(HttpRouter router) {
    HttpRouter.Handler handler = request -> new HttpReply(200, TYPE, MetricsScrape.of(writers));
    if (open) {
      router.addOpen(PATH, handler);
    } else {
      router.add("GET", PATH, handler);
    }
  }
}
