package io.walhouse.standalone.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.walhouse.contract.Json;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.standalone.http.HttpEndpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Against a stand-in for a worker, whose refusals have a status code and no useful text. */
class ConnectSourceControlTest {
  private final Queue<Integer> patchStatuses = new ConcurrentLinkedQueue<>();
  private volatile String state = "PAUSED";
  private volatile boolean resumedBySomebodyElse;
  private HttpServer worker;
  private SourceControl source;

  @BeforeEach
  void startWorker() throws IOException {
    worker = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    worker.createContext("/connectors/pg/", this::answer);
    worker.start();
    source =
        ConnectSourceControl.in(new HttpEndpoint(worker.getAddress(), null).url(), "pg").get(0);
  }

  @AfterEach
  void stopWorker() {
    worker.stop(0);
  }

  @Test
  void offersTheOffsetUntilTheClusterHasSettled() throws InterruptedException {
    patchStatuses.addAll(List.of(409, 400, 500, 200));

    assertThat(source.apply(new SourceCommand.Resync(7)).epoch()).isEqualTo(7);

    assertThat(patchStatuses).isEmpty();
    assertThat(state).isEqualTo("PAUSED");
  }

  @Test
  void doesNotOfferItAgainOnceSomebodyHasResumedTheConnector() {
    patchStatuses.addAll(List.of(400, 200));
    resumedBySomebodyElse = true;

    assertThatThrownBy(() -> source.apply(new SourceCommand.Resync(7)))
        .hasMessageContaining("status 400");

    assertThat(patchStatuses).containsExactly(200);
  }

  @Test
  void restoresTheConnectorAfterALastingRefusal() {
    patchStatuses.addAll(List.of(403, 200));

    assertThatThrownBy(() -> source.apply(new SourceCommand.Resync(7)))
        .hasMessageContaining("status 403");

    assertThat(state).isEqualTo("PAUSED");
  }

  private void answer(HttpExchange exchange) throws IOException {
    int status = 200;
    Object body = Map.of();
    switch (exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath()) {
      case "PUT /connectors/pg/stop" -> state = "STOPPED";
      case "PUT /connectors/pg/pause" -> state = "PAUSED";
      case "GET /connectors/pg/status" -> body = Map.of("connector", Map.of("state", state));
      case "GET /connectors/pg/config" -> body = Map.of("topic.prefix", "pg");
      case "GET /connectors/pg/offsets" -> body = Map.of("offsets", List.of());
      case "PATCH /connectors/pg/offsets" -> {
        status = patchStatuses.remove();
        state = resumedBySomebodyElse ? "RUNNING" : state;
      }
      default -> status = 404;
    }
    try (exchange) {
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(Json.write(body).getBytes(UTF_8));
    }
  }
}
