package io.walhouse.source.wal;

import java.net.InetAddress;
import java.net.Socket;
import javax.net.SocketFactory;
import org.jspecify.annotations.Nullable;

/** Hands the driver a {@link PacedSocket}, and keeps it for the thread that is connecting. */
public final class PacedSocketFactory extends SocketFactory {
  private static final ThreadLocal<PacedSocket> LAST = new ThreadLocal<>();

  static @Nullable PacedSocket take() {
    PacedSocket socket = LAST.get();
    LAST.remove();
    return socket;
  }

  @Override
  public Socket createSocket() {
    PacedSocket socket = new PacedSocket();
    LAST.set(socket);
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw unconnectedOnly();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw unconnectedOnly();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw unconnectedOnly();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw unconnectedOnly();
  }

  private static UnsupportedOperationException unconnectedOnly() {
    return new UnsupportedOperationException("The driver connects its sockets itself");
  }
}
