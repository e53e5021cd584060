package io.walhouse.source.nats;

import io.nats.client.AuthenticationException;
import io.nats.client.Connection;
import io.nats.client.ConnectionListener;
import io.nats.client.ErrorListener;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.StatisticsCollector;
import io.nats.client.api.ServerInfo;
import io.walhouse.contract.ActionableException;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the connection, which then reconnects by itself, and logs what happens to it. */
final class NatsConnectionFactory {
  private static final Logger LOG = LoggerFactory.getLogger(NatsConnectionFactory.class);
  private static final Duration MIN_TIMEOUT = Duration.ofSeconds(5);

  private final NatsConfig config;
  private final Consumer<RuntimeException> failure;
  private final String address;
  private boolean secure;

  NatsConnectionFactory(NatsConfig config, Consumer<RuntimeException> failure) {
    this.config = config;
    this.failure = failure;
    address =
        String.join(
            ", ", config.servers().stream().map(NatsConnectionFactory::withoutLogin).toList());
    secure =
        config.text(NatsConfig.TLS_CA).isPresent()
            || config.text(NatsConfig.TLS_KEYSTORE).isPresent()
            || config.servers().stream().anyMatch(url -> url.matches("(?i)(tls|wss)://.*"));
  }

  /**
   * A WebSocket has its TLS outside the NATS protocol, so the server's INFO does not describe it.
   */
  private boolean usesWebSockets() {
    return config.servers().stream().allMatch(url -> url.matches("(?i)wss?://.*"));
  }

  private static String withoutLogin(String text) {
    return text.replaceAll("[^\\s/]*://\\S*@|\\S*@", "");
  }

  /** An {@link IOException} is worth another attempt, and an {@link ActionableException} is not. */
  Connection connect(StatisticsCollector reads) throws IOException, InterruptedException {
    Listener events = new Listener();
    Options options =
        options()
            .errorListener(events)
            .connectionListener(events)
            .statisticsCollector(reads)
            .build();
    try {
      Connection connection = Nats.connect(options);
      events.connected = true;
      return connection;
    } catch (AuthenticationException e) {
      throw new ActionableException(
          "NATS at " + address + " turns the login down.",
          "Correct the user and password, the token or the credentials file.",
          e);
    } catch (IOException e) {
      // Only the listener learns the reason, on another thread.
      Throwable reason = events.firstFailure.completeOnTimeout(e, 1, TimeUnit.SECONDS).join();
      while (reason.getCause() != null && !(reason instanceof SSLException)) {
        reason = reason.getCause();
      }
      String why = withoutLogin(String.valueOf(reason.getMessage())).replaceFirst("\\.$", "");
      Optional<ServerInfo> server = events.lastServerInfo().filter(any -> !usesWebSockets());
      if (!secure && server.filter(ServerInfo::isTLSRequired).isPresent()) {
        secure = true;
        return connect(reads);
      }
      boolean lacksTls =
          server.filter(info -> !info.isTLSRequired() && !info.isTLSAvailable()).isPresent();
      if ((secure && lacksTls) || reason.getCause() instanceof CertificateException) {
        throw new ActionableException(
            "TLS with NATS at " + address + " failed: " + why + ".",
            "Check that the server has TLS, that its certificate is for this host name, and that the CA file holds its authority.");
      }
      throw new IOException("NATS at " + address + " cannot be reached: " + why);
    }
  }

  /**
   * The server strips headers for a client that declines them. They are not stored, and the
   * client's reader dies on some that other clients send, such as a name with a space.
   */
  private Options.Builder options() {
    Options.Builder options =
        new Options.Builder()
            .connectionName(config.getString(NatsConfig.CLIENT_NAME))
            .maxReconnects(Math.max(config.getInt(NatsConfig.MAX_RECONNECTS), -1))
            .reconnectWait(config.millis(NatsConfig.RECONNECT_WAIT))
            .connectionTimeout(
                Collections.max(List.of(config.millis(NatsConfig.CONNECT_TIMEOUT), MIN_TIMEOUT)))
            .pingInterval(Duration.ofSeconds(10))
            .hostnameResolveMode(Options.HostnameResolveMode.HappyEyeballs)
            .maxControlLine(64 << 10)
            .noSubjectValidation()
            .noHeaders()
            .noNoResponders();
    try {
      options.servers(config.servers().toArray(String[]::new));
    } catch (IllegalArgumentException e) {
      throw new ActionableException(
          "The NATS address " + address + " is not a valid URL.",
          "Write nats://host:4222, and give the login in settings of its own.");
    }
    String password = config.text(NatsConfig.PASSWORD).orElse("");
    config.text(NatsConfig.USER).ifPresent(user -> options.userInfo(user, password));
    config.text(NatsConfig.TOKEN).ifPresent(token -> options.token(token.toCharArray()));
    config.text(NatsConfig.CREDENTIALS).ifPresent(options::credentialPath);
    if (config.text(NatsConfig.USER).isPresent() && config.text(NatsConfig.TOKEN).isPresent()) {
      throw new ActionableException(
          "The NATS login has both a user and a token.", "Keep one of them.");
    }
    return secure ? options.sslContext(NatsTls.context(config)) : options;
  }

  private final class Listener implements ErrorListener, ConnectionListener {
    final CompletableFuture<Throwable> firstFailure = new CompletableFuture<>();
    volatile boolean connected;
    private volatile @Nullable Connection failed;
    private boolean disconnected;

    /** The INFO that a server sent before the attempt failed. Empty if none answered. */
    Optional<ServerInfo> lastServerInfo() {
      return Optional.ofNullable(failed)
          .map(Connection::getServerInfo)
          .filter(info -> !info.equals(ServerInfo.EMPTY_INFO));
    }

    @Override
    public void exceptionOccurred(Connection connection, Exception exception) {
      failed = connection;
      firstFailure.complete(exception);
      LOG.debug("NATS: {}", withoutLogin(exception.toString()));
    }

    @Override
    public void errorOccurred(Connection connection, String error) {
      if (PermissionViolation.refusesSubject(error)) {
        failure.accept(
            new ActionableException("NATS says: " + error + ".", "Let this user subscribe to it."));
      } else if (connected) {
        LOG.warn("NATS says: {}", error);
      }
    }

    @Override
    public void connectionEvent(Connection connection, Events event) {
      if (connected && !disconnected && event == Events.DISCONNECTED) {
        disconnected = true;
        LOG.warn(
            "The connection to NATS is lost. Core NATS messages that are published until it is back do not arrive, and cannot be counted.");
      } else if (event == Events.RESUBSCRIBED) {
        disconnected = false;
        LOG.info("Reconnected to NATS");
      }
    }
  }
}
