package io.walhouse.testkit;

import java.io.Closeable;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A proxy to a loopback port, which simulates network failures and distance. */
public final class TcpProxy implements AutoCloseable {
  private enum Direction {
    REQUESTS,
    REPLIES
  }

  private record Listener(ServerSocket socket, Thread thread) {}

  /** Passes on one direction of one connection, until its end. {@code back} answers the sender. */
  interface Relay {
    Relay PLAIN =
        (in, out, back) -> {
          byte[] buffer = new byte[1 << 16];
          for (int size = in.read(buffer); size >= 0; size = in.read(buffer)) {
            out.write(buffer, 0, size);
          }
        };

    void run(InputStream in, OutputStream out, OutputStream back) throws IOException;
  }

  private final int port = Ports.free();
  private final Relay requests;
  private final Relay replies;
  private final ServerSocketFactory listeners;
  private final Set<Socket> sockets = new HashSet<>();
  private final Set<Socket> abandoned = new HashSet<>();
  private final Set<Direction> held = new HashSet<>();
  private volatile int targetPort;
  private volatile @Nullable Listener listener;

  private TcpProxy(int targetPort, ServerSocketFactory listeners, Relay requests, Relay replies) {
    this.targetPort = targetPort;
    this.listeners = listeners;
    this.requests = requests;
    this.replies = replies;
    restore();
  }

  public static TcpProxy to(int targetPort) {
    return relaying(targetPort, Relay.PLAIN);
  }

  /**
   * A proxy to a server that is far away. A new connection takes one more round trip, as in TCP.
   */
  public static TcpProxy delaying(int targetPort, Duration roundTrip) {
    Duration oneWay = roundTrip.dividedBy(2);
    return new TcpProxy(
        targetPort,
        ServerSocketFactory.getDefault(),
        new DelayRelay(oneWay, roundTrip),
        new DelayRelay(oneWay, Duration.ZERO));
  }

  static TcpProxy relaying(int targetPort, Relay requests) {
    return new TcpProxy(targetPort, ServerSocketFactory.getDefault(), requests, Relay.PLAIN);
  }

  static TcpProxy terminatingTls(int targetPort, SSLContext context) {
    return new TcpProxy(targetPort, context.getServerSocketFactory(), Relay.PLAIN, Relay.PLAIN);
  }

  public String host() {
    return Ports.HOST;
  }

  public int port() {
    return port;
  }

  /** Leads new connections to another port, as after a failover. */
  public void redirect(int newTargetPort) {
    targetPort = newTargetPort;
  }

  /** Closes the open connections. New ones are served. */
  public synchronized void cut() {
    sockets.forEach(TcpProxy::closeQuietly);
    sockets.clear();
    notifyAll();
  }

  /** Closes the open connections and refuses new ones. */
  public void refuse() {
    Listener closing = listener;
    if (closing != null) {
      closeQuietly(closing.socket());
      // The port stays open until the thread has left accept().
      Unchecked.run(closing.thread()::join);
      listener = null;
    }
    cut();
  }

  /** Keeps connections open and accepts new ones, but passes nothing on, not even their end. */
  public synchronized void hang() {
    held.addAll(Set.of(Direction.values()));
  }

  /**
   * The open connections pass nothing on any more, as when a firewall forgets them. New ones are
   * served.
   */
  public synchronized void abandon() {
    abandoned.addAll(sockets);
  }

  /** Lets the server do what it is asked, but holds its replies back. */
  public synchronized void hangReplies() {
    held.add(Direction.REPLIES);
  }

  /** Serves again, and delivers what was held back on connections that are still open. */
  public synchronized void restore() {
    held.clear();
    notifyAll();
    if (listener == null) {
      ServerSocket opened = Unchecked.get(listeners::createServerSocket);
      Unchecked.run(
          () -> opened.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
      listener = new Listener(opened, inBackground(() -> accept(opened)));
    }
  }

  @Override
  public void close() {
    refuse();
  }

  private void accept(ServerSocket from) {
    while (!from.isClosed()) {
      try {
        link(from.accept());
      } catch (IOException closed) {
        // If the listener was closed, the loop ends. Otherwise only one client has failed.
      }
    }
  }

  private synchronized void link(Socket client) {
    var server = new Socket();
    try {
      server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), targetPort));
      server.setTcpNoDelay(true);
      client.setTcpNoDelay(true);
    } catch (IOException e) {
      release(client, server);
      return;
    }
    sockets.addAll(Set.of(client, server));
    inBackground(() -> pump(client, server, Direction.REQUESTS));
    inBackground(() -> pump(server, client, Direction.REPLIES));
  }

  private void pump(Socket from, Socket to, Direction direction) {
    try {
      OutputStream gated =
          new FilterOutputStream(to.getOutputStream()) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
              awaitPassage(from, direction);
              out.write(bytes, offset, length);
            }
          };
      (direction == Direction.REQUESTS ? requests : replies)
          .run(from.getInputStream(), gated, from.getOutputStream());
    } catch (IOException broken) {
      // The other side notices the failure below, when its socket is closed.
    }
    awaitPassage(from, direction);
    release(from, to);
  }

  private synchronized void awaitPassage(Socket from, Direction direction) {
    while ((held.contains(direction) || abandoned.contains(from)) && !from.isClosed()) {
      Unchecked.run(this::wait);
    }
  }

  private synchronized void release(Socket one, Socket other) {
    for (Socket socket : Set.of(one, other)) {
      closeQuietly(socket);
      sockets.remove(socket);
    }
    notifyAll();
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // The socket is unusable whether or not closing failed.
    }
  }

  static Thread inBackground(Runnable work) {
    var thread = new Thread(work, "tcp-proxy");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
