package io.walhouse.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A throwaway NATS server, with JetStream unless it is started without. */
public final class NatsServer extends Server {
  private static final String PROGRAM = "nats-server";
  private static final String JETSTREAM = "jetstream { store_dir: data }\n";

  private final @Nullable Certificates certificates;

  private NatsServer(ScratchDirectory directory, int port, @Nullable Certificates certificates) {
    super(directory, port, daemon(directory.path()));
    this.certificates = certificates;
  }

  public static NatsServer start() {
    return start("");
  }

  /** The text is added to the server's configuration, for example an authorization block. */
  public static NatsServer start(String configuration) {
    return start(new ScratchDirectory("nats"), JETSTREAM + configuration, null);
  }

  public static NatsServer startWithoutJetStream(String configuration) {
    return start(new ScratchDirectory("nats"), configuration, null);
  }

  /** A server that demands TLS. */
  public static NatsServer startWithTls(String configuration) {
    return startWithTls("", configuration);
  }

  /** The first text is added to the configuration's {@code tls} block. */
  public static NatsServer startWithTls(String tlsOptions, String configuration) {
    var directory = new ScratchDirectory("nats");
    String tls = "tls { cert_file: server.crt, key_file: server.key\n" + tlsOptions + "\n}\n";
    return start(
        directory, JETSTREAM + tls + configuration, Certificates.generate(directory.path()));
  }

  private static NatsServer start(
      ScratchDirectory directory, String configuration, @Nullable Certificates certificates) {
    int port = Ports.free();
    directory.write(
        "nats.conf", "listen: \"%s:%d\"\n%s\n".formatted(Ports.HOST, port, configuration));
    return started(new NatsServer(directory, port, certificates));
  }

  public String url() {
    return (certificates == null ? "nats://" : "tls://") + host() + ":" + port();
  }

  /** The PEM file of the authority that signed the server's certificate. */
  public Path caCertificate() {
    return Objects.requireNonNull(certificates, "The server was started without TLS").authority();
  }

  /** Unlike a kill, this stores the last state of each consumer. */
  public void shutDown() {
    signal("INT");
    Waits.await("the end of NATS").until(() -> !isAlive());
  }

  /** Takes a stream's messages back to the last snapshot, and leaves its consumers as they are. */
  public void restoreMessages(String stream) {
    shutDown();
    restartAfter(
        "at='jetstream/$G/streams/%s/msgs'; rm -r \"data/$at\"; cp -a \"snapshot/$at\" \"data/$at\""
            .formatted(stream));
  }

  @Override
  void probe() throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), port())) {
      socket.setSoTimeout(1_000);
      if (!new String(socket.getInputStream().readNBytes(4), US_ASCII).equals("INFO")) {
        throw new IOException("No greeting");
      }
    }
  }

  private static Daemon daemon(Path directory) {
    return Containers.AVAILABLE
        ? Containers.nats(directory, List.of(PROGRAM, "-c", "nats.conf"))
        : new LocalDaemon(directory, List.of(locate(), "-c", "nats.conf"));
  }

  private static String locate() {
    if (Shell.has(PROGRAM)) {
      return PROGRAM;
    }
    Path bin =
        Shell.has("apt-get")
            ? Installer.debian(PROGRAM).resolve("usr/sbin")
            : Installer.conda(PROGRAM).resolve("bin");
    return bin.resolve(PROGRAM).toString();
  }
}
