package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class NatsServerTest {
  @Test
  void announcesItsConfigurationAfterARestart() throws IOException {
    try (var server = NatsServer.startWithTls("authorization { token: secret }")) {
      long first = server.pid();
      server.restart();
      assertThat(server.pid()).isNotEqualTo(first);
      try (var socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
        assertThat(
                new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8))
                    .readLine())
            .contains("\"jetstream\":true", "\"auth_required\":true", "\"tls_required\":true");
      }
    }
  }
}
