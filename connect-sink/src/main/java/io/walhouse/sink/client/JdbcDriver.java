package io.walhouse.sink.client;

import static com.clickhouse.client.api.ClientConfigProperties.CA_CERTIFICATE;
import static com.clickhouse.client.api.ClientConfigProperties.CLIENT_NAME;
import static com.clickhouse.client.api.ClientConfigProperties.CLIENT_NETWORK_BUFFER_SIZE;
import static com.clickhouse.client.api.ClientConfigProperties.COMPRESSION_METHOD;
import static com.clickhouse.client.api.ClientConfigProperties.COMPRESS_SERVER_RESPONSE;
import static com.clickhouse.client.api.ClientConfigProperties.CONNECTION_REUSE_STRATEGY;
import static com.clickhouse.client.api.ClientConfigProperties.CONNECTION_TIMEOUT;
import static com.clickhouse.client.api.ClientConfigProperties.DATABASE;
import static com.clickhouse.client.api.ClientConfigProperties.HTTP_KEEP_ALIVE_TIMEOUT;
import static com.clickhouse.client.api.ClientConfigProperties.HTTP_MAX_OPEN_CONNECTIONS;
import static com.clickhouse.client.api.ClientConfigProperties.PASSWORD;
import static com.clickhouse.client.api.ClientConfigProperties.RETRY_ON_FAILURE;
import static com.clickhouse.client.api.ClientConfigProperties.SOCKET_OPERATION_TIMEOUT;
import static com.clickhouse.client.api.ClientConfigProperties.SOCKET_TCP_NO_DELAY_OPT;
import static com.clickhouse.client.api.ClientConfigProperties.SSL_MODE;
import static com.clickhouse.client.api.ClientConfigProperties.USER;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.ClientConfigProperties;
import com.clickhouse.client.api.enums.SSLMode;
import com.clickhouse.jdbc.ConnectionImpl;
import com.clickhouse.jdbc.Driver;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.sink.config.ServerAddress;
import io.walhouse.sink.config.SinkConfig;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Properties;

/**
 * Connects with clickhouse-jdbc. The sink then uses the connection's HTTP client, because JDBC's
 * own interface can neither send a block in the Native format nor cancel a request that hangs.
 */
final class JdbcDriver {
  /** Shorter than any server keeps an idle connection open. */
  private static final int KEEP_ALIVE_MILLIS = 2000;

  private JdbcDriver() {}

  /** Sends no request yet. Closing the client closes the connection. */
  static Client connect(ServerAddress address, SinkConfig config) {
    Properties properties = new Properties();
    putAll(properties, defaults(address, config));
    properties.putAll(address.driverProperties());
    putAll(properties, required(address));
    try {
      return new Driver()
          .connect("jdbc:clickhouse:" + address, properties)
          .unwrap(ConnectionImpl.class)
          .getClient();
    } catch (SQLException e) {
      throw ErrorClassifier.classify(address, "a connection", false, e);
    }
  }

  /** The parameters of a JDBC URL replace these. */
  private static Map<ClientConfigProperties, Object> defaults(
      ServerAddress address, SinkConfig config) {
    Map<ClientConfigProperties, Object> defaults = new EnumMap<>(ClientConfigProperties.class);
    defaults.put(CLIENT_NAME, "walhouse/" + ReleaseVersion.version());
    defaults.put(HTTP_MAX_OPEN_CONNECTIONS, config.senders() + 4);
    defaults.put(CONNECTION_TIMEOUT, Math.min(config.timeoutMillis(), 10_000));
    defaults.put(HTTP_KEEP_ALIVE_TIMEOUT, KEEP_ALIVE_MILLIS);
    // Requests in a row then share a connection, and most balancers keep that on one server.
    defaults.put(CONNECTION_REUSE_STRATEGY, "LIFO");
    defaults.put(SOCKET_TCP_NO_DELAY_OPT, true);
    defaults.put(CLIENT_NETWORK_BUFFER_SIZE, 1 << 16);
    defaults.put(COMPRESS_SERVER_RESPONSE, false);
    defaults.put(COMPRESSION_METHOD, "LZ4");
    if (address.secure()) {
      defaults.put(SSL_MODE, sslMode(config));
      config.caFile().ifPresent(file -> defaults.put(CA_CERTIFICATE, file));
    }
    return defaults;
  }

  private static SSLMode sslMode(SinkConfig config) {
    return switch (config.sslMode()) {
      case "require" -> SSLMode.TRUST;
      case "verify-ca" -> SSLMode.VERIFY_CA;
      default -> SSLMode.STRICT;
    };
  }

  /**
   * The database may not exist yet, so every statement names it. Only the sink may retry: it knows
   * whether an insert can be sent twice. A socket timeout would end a long ALTER, which {@link
   * ServerConnection}'s watchdog lets run.
   */
  private static Map<ClientConfigProperties, Object> required(ServerAddress address) {
    return Map.of(
        USER,
        address.user(),
        PASSWORD,
        address.password(),
        DATABASE,
        "",
        RETRY_ON_FAILURE,
        0,
        SOCKET_OPERATION_TIMEOUT,
        0);
  }

  private static void putAll(Properties properties, Map<ClientConfigProperties, Object> values) {
    values.forEach((property, value) -> properties.put(property.getKey(), value.toString()));
  }
}
