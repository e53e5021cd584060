package io.walhouse.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TcpProxyTest {
  @AutoClose private ServerSocket target;
  @AutoClose private TcpProxy proxy;
  @AutoClose private Socket client;
  @AutoClose private Socket server;

  @BeforeEach
  void start() throws IOException {
    target = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    proxy = TcpProxy.to(target.getLocalPort());
    connect();
  }

  @Test
  void cutsConnectionsAndServesNewOnes() throws IOException {
    proxy.cut();
    assertThat(client.getInputStream().read()).isEqualTo(-1);
    assertThat(server.getInputStream().read()).isEqualTo(-1);
    connect();
  }

  @Test
  void delaysBytesWithoutLimitingTheirRate() throws IOException {
    proxy.close();
    proxy = TcpProxy.delaying(target.getLocalPort(), Duration.ofMillis(400));
    connect();
    byte[] sent = new byte[16 << 20];
    new Random(1).nextBytes(sent);
    long start = System.nanoTime();
    // This would block unless the proxy took it all, since nothing reads yet.
    server.getOutputStream().write(sent);
    server.close();
    int first = client.getInputStream().read();
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(200));
    assertThat((byte) first).isEqualTo(sent[0]);
    assertThat(
            Arrays.equals(
                client.getInputStream().readAllBytes(), Arrays.copyOfRange(sent, 1, sent.length)))
        .isTrue();
  }

  @Test
  void refusesUntilRestored() throws IOException {
    proxy.refuse();
    assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
    proxy.restore();
    connect();
  }

  @Test
  void holdsBytesBackUntilRestored() throws IOException {
    proxy.hang();
    assertHeldBack(client, server);
  }

  @Test
  void holdsOnlyRepliesBack() throws IOException {
    proxy.hangReplies();
    assertPasses(client, server);
    assertHeldBack(server, client);
  }

  private void connect() throws IOException {
    client = new Socket(InetAddress.getLoopbackAddress(), proxy.port());
    server = target.accept();
    assertPasses(client, server);
    assertPasses(server, client);
  }

  private static void assertPasses(Socket from, Socket to) throws IOException {
    from.getOutputStream().write(1);
    assertThat(to.getInputStream().read()).isEqualTo(1);
  }

  private void assertHeldBack(Socket from, Socket to) throws IOException {
    from.getOutputStream().write(2);
    to.setSoTimeout(200);
    assertThatThrownBy(to.getInputStream()::read).isInstanceOf(SocketTimeoutException.class);
    proxy.restore();
    to.setSoTimeout(0);
    assertThat(to.getInputStream().read()).isEqualTo(2);
  }
}
