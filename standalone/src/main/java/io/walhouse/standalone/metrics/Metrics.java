package io.walhouse.standalone.metrics;

import io.walhouse.standalone.http.Reply;
import io.walhouse.standalone.http.Router;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** {@code GET /metrics}. Values are read at each scrape, and Micrometer is loaded at the first. */
public final class Metrics {
  private static final String PATH = "/metrics";
  private static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private final List<Consumer<Meters>> writers = new ArrayList<>();
  private boolean open;

  /** {@code writer} is called at each scrape, on the HTTP server's threads. */
  public void add(Consumer<Meters> writer) {
    writers.add(writer);
  }

  /** Serves this route, and no other, to any client that reaches the port. */
  public void openToAll() {
    open = true;
  }

  public void addTo(Router router) {
    Router.Handler handler = request -> new Reply(200, TYPE, Scrape.of(writers));
    if (open) {
      router.addOpen(PATH, handler);
    } else {
      router.add("GET", PATH, handler);
    }
  }
}
