package io.walhouse.sink.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a ClickHouse server listens, and who logs in. Its text holds no secret.
 *
 * @param driverProperties the other parameters of a JDBC URL
 */
public record ServerAddress(
    boolean secure,
    String host,
    int port,
    String database,
    String user,
    String password,
    Map<String, String> driverProperties) {
  // A raw password may hold any character, so the last @ ends it.
  private static final Pattern URL =
      Pattern.compile(
          "(?is)(?<scheme>https?)://(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?<host>[\\w.-]+|\\[[0-9a-f:.]+])(?::(?<port>\\d{1,5}))?(?:/(?<database>[^/?#@|]*)/?)?");
  private static final Pattern SEPARATOR = Pattern.compile("(?i)\\s*\\|\\s*(?=https?://|jdbc:)");
  private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

  /** Reads addresses that are joined by {@code |}. */
  public static List<ServerAddress> parseAll(String urls) {
    return SEPARATOR
        .splitAsStream(urls.strip())
        .map(url -> JdbcUrl.isOne(url) ? JdbcUrl.parse(url) : parse(url))
        .toList();
  }

  static ServerAddress parse(String text) {
    Matcher url = URL.matcher(text);
    if (!url.matches()) {
      throw new IllegalArgumentException(
          "Write the address as http[s]://user:password@host:8123/database, or as jdbc:clickhouse://host:8123/database?user=NAME&password=PASSWORD.");
    }
    boolean secure = url.group("scheme").equalsIgnoreCase("https");
    int port = Integer.parseInt(decoded(url.group("port"), secure ? "8443" : "8123"));
    if (port < 1 || port > 65_535) {
      throw new IllegalArgumentException("The port must be between 1 and 65535.");
    }
    return new ServerAddress(
        secure,
        url.group("host"),
        port,
        decoded(url.group("database"), "default"),
        decoded(url.group("user"), "default"),
        decoded(url.group("password"), ""),
        Map.of());
  }

  /** Text that is not valid percent-encoding is taken as it stands. */
  private static String decoded(@Nullable String text, String fallback) {
    if (text == null || text.isEmpty()) {
      return fallback;
    }
    if (STRAY_PERCENT.matcher(text).find()) {
      return text;
    }
    String decoded = URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    return decoded.contains("\uFFFD") ? text : decoded;
  }

  /** This address with another user or password. Null keeps the one that it has. */
  public ServerAddress as(@Nullable String otherUser, @Nullable String otherPassword) {
    return new ServerAddress(
        secure,
        host,
        port,
        database,
        requireNonNullElse(otherUser, user),
        requireNonNullElse(otherPassword, password),
        driverProperties);
  }

  public boolean isLoopback() {
    return host.equalsIgnoreCase("localhost") || host.startsWith("127.") || host.equals("[::1]");
  }

  @Override
  public String toString() {
    return (secure ? "https://" : "http://") + host + ":" + port;
  }
}
