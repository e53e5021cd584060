package io.walhouse.sink.config;

import static java.util.Objects.requireNonNullElse;

import com.clickhouse.client.api.ClientConfigProperties;
import com.clickhouse.client.api.ClientMisconfigurationException;
import com.clickhouse.jdbc.internal.JdbcConfiguration;
import java.net.URI;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;

/** Reads a {@code jdbc:clickhouse:} or {@code jdbc:ch:} URL with the driver's own parser. */
final class JdbcUrl {
  private static final Pattern PREFIX = Pattern.compile("(?i)jdbc:(clickhouse|ch):(https?:)?");

  private JdbcUrl() {}

  static boolean isOne(String url) {
    return PREFIX.matcher(url).lookingAt();
  }

  /** The driver's errors quote the URL with its password, so none of them is passed on. */
  static ServerAddress parse(String url) {
    JdbcConfiguration parsed;
    try {
      parsed = new JdbcConfiguration(normalized(url), new Properties());
    } catch (SQLException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Write the JDBC URL as jdbc:clickhouse://host:8123/database?user=NAME&password=PASSWORD, with one host. Percent-encode special characters, and leave out parameters that have no value.");
    }
    Map<String, String> properties = new HashMap<>(parsed.getClientProperties());
    check(properties);
    if (!URI.create(parsed.getConnectionUrl()).getRawPath().isEmpty()) {
      throw new IllegalArgumentException("The path of the JDBC URL may hold only the database.");
    }
    ServerAddress server = ServerAddress.parse(parsed.getConnectionUrl());
    String database = requireNonNullElse(properties.remove("database"), server.database());
    String user = requireNonNullElse(properties.remove("user"), server.user());
    String password = requireNonNullElse(properties.remove("password"), server.password());
    return new ServerAddress(
        server.secure(),
        server.host(),
        server.port(),
        database,
        user,
        password,
        Map.copyOf(properties));
  }

  /** The driver wants its prefix in lower case, and its first generation wrote {@code sslmode}. */
  private static String normalized(String url) {
    return PREFIX
        .matcher(url)
        .replaceFirst(prefix -> prefix.group().toLowerCase(Locale.ROOT))
        .replaceFirst("([?&])sslmode=", "$1ssl_mode=");
  }

  private static void check(Map<String, String> properties) {
    try {
      var unused = ClientConfigProperties.parseConfigMap(properties);
    } catch (ClientMisconfigurationException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The JDBC URL has a parameter that ClickHouse's driver does not know, or a value that it cannot read. Walhouse needs only user, password and ssl. Write an & in a password as %26.");
    }
  }
}
