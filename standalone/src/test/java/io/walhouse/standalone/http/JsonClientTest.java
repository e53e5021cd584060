package io.walhouse.standalone.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;

class JsonClientTest {

  @Test
  void waitsOutARebalanceButNotARefusal() throws IOException {
    Queue<Integer> statuses = new ConcurrentLinkedQueue<>(List.of(409, 500, 200, 404, 200));
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          int status = statuses.remove();
          exchange.sendResponseHeaders(status, 0);
          exchange
              .getResponseBody()
              .write(("{\"message\": \"status " + status + "\"}").getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    try {
      JsonApi client = new HttpEndpoint(server.getAddress(), null).client();

      assertThat(client.call("GET", "/", null).path("message").asText()).isEqualTo("status 200");
      assertThatThrownBy(() -> client.call("GET", "/", null)).hasMessageContaining("status 404");
    } finally {
      server.stop(0);
    }
  }
}
