package io.walhouse.sink.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a server listens, and who logs in. Its text holds no secret. */
public record ServerAddress(
    boolean secure, String host, int port, String database, String user, String password) {
  // A raw password may hold any character, so the last @ ends it.
  private static final Pattern URL =
      Pattern.compile(
          "(?is)(?<scheme>https?)://(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?<host>[\\w.-]+|\\[[0-9a-f:.]+])(?::(?<port>\\d{1,5}))?(?:/(?<database>[^/?#@|]*)/?)?");
  private static final Pattern SEPARATOR = Pattern.compile("(?i)\\s*\\|\\s*(?=https?://)");
  private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

  /** Reads addresses that are joined by {@code |}. */
  public static List<ServerAddress> parseAll(String urls) {
    return SEPARATOR.splitAsStream(urls.strip()).map(ServerAddress::parse).toList();
  }

  private static ServerAddress parse(String text) {
    Matcher url = URL.matcher(text);
    if (!url.matches()) {
      throw new IllegalArgumentException(
          "Write the address as http[s]://user:password@host:8123/database.");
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
        decoded(url.group("password"), ""));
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

  /** This address with the parts of the login that are not null. */
  public ServerAddress as(@Nullable String otherUser, @Nullable String otherPassword) {
    return new ServerAddress(
        secure,
        host,
        port,
        database,
        requireNonNullElse(otherUser, user),
        requireNonNullElse(otherPassword, password));
  }

  public boolean isLoopback() {
    return host.equalsIgnoreCase("localhost") || host.startsWith("127.") || host.equals("[::1]");
  }

  @Override
  public String toString() {
    return (secure ? "https://" : "http://") + host + ":" + port;
  }
}
