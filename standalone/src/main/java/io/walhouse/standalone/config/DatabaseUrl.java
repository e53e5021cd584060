package io.walhouse.standalone.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.DebeziumSettings;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns {@code DATABASE_URL} into settings of the source. It takes libpq's two forms, a URL and
 * {@code keyword=value} pairs, and a JDBC URL. Messages never quote a value.
 */
final class DatabaseUrl {

  static final String VARIABLE = "DATABASE_URL";

  /** {@link URI} refuses what libpq takes, such as an underscore in a host, or # in a password. */
  private static final Pattern URL =
      Pattern.compile(
          "(?is)(?<jdbc>jdbc:)?postgres(?:ql)?(?:\\+\\w+)?://"
              + "(?:(?<user>[^:/]*)(?::(?<password>[^/]*))?@)?"
              + "(?<host>\\[[^]/]*]|[^:/?@\\[]*)(?::(?<port>\\d*))?(?<more>,[^/?]*)?"
              + "(?:/(?<dbname>[^?@]*))?(?:\\?(?<query>.*))?");

  private static final Pattern PAIR =
      Pattern.compile(
          "\\G([A-Za-z_]++)\\s*+=\\s*+(?:'((?:[^'\\\\]++|\\\\.)*+)'|((?:[^\\s\\\\]++|\\\\.)*+))\\s*+");

  /** libpq's parameters that the driver spells differently. */
  private static final Map<String, String> DRIVER_NAMES =
      Map.of(
          "host", "hostname",
          "connect_timeout", "connectTimeout",
          "channel_binding", "channelBinding",
          "gssencmode", "gssEncMode",
          "sslnegotiation", "sslNegotiation",
          "require_auth", "requireAuth",
          "krbsrvname", "kerberosServerName");

  /** Walhouse decides these itself: it names its sessions, probes them, and needs the primary. */
  private static final Pattern IGNORED =
      Pattern.compile(
          "(fallback_)?application_name|ApplicationName|client_encoding|keepalives.*|tcp_user_timeout"
              + "|sslcompression|target_session_attrs|load_balance_hosts");

  private DatabaseUrl() {}

  static Map<String, String> toSettings(String text) {
    String url = text.strip();
    Map<String, String> parameters = url.matches("(?s)\\w+\\s*=.*") ? ofPairs(url) : ofUrl(url);
    parameters
        .entrySet()
        .removeIf(p -> p.getValue().isEmpty() || IGNORED.matcher(p.getKey()).matches());
    parameters.computeIfPresent("host", (name, host) -> checkedHost(host));
    if (parameters.remove("sslrootcert", "system")) {
      parameters.putIfAbsent("sslmode", "verify-full");
      parameters.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
    }
    if (parameters.containsKey("sslrootcert")) {
      // As libpq does. The driver would ignore the file.
      parameters.replace("sslmode", "require", "verify-ca");
    }
    Map<String, String> settings = new HashMap<>();
    parameters.forEach(
        (name, value) -> settings.put("database." + DRIVER_NAMES.getOrDefault(name, name), value));
    refuseUnknown(settings);
    return settings;
  }

  private static Map<String, String> ofUrl(String text) {
    Matcher url = URL.matcher(text);
    if (!url.matches()) {
      throw malformed();
    }
    if (url.group("more") != null) {
      throw severalHosts();
    }
    boolean jdbc = url.group("jdbc") != null;
    Map<String, String> parameters = new HashMap<>();
    for (String part : List.of("user", "password", "host", "port", "dbname")) {
      parameters.put(part, decode(requireNonNullElse(url.group(part), ""), false));
    }
    for (String pair : requireNonNullElse(url.group("query"), "").split("&", -1)) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2 && parts[0].matches("[\\w-]+")) {
        parameters.put(parts[0], decode(parts[1], jdbc));
      } else if (!pair.isEmpty()) {
        throw malformed();
      }
    }
    if (parameters.remove("ssl", "true")) {
      parameters.putIfAbsent("sslmode", jdbc ? "verify-full" : "require");
    }
    return parameters;
  }

  private static Map<String, String> ofPairs(String text) {
    Map<String, String> parameters = new HashMap<>();
    int end = 0;
    for (Matcher pair = PAIR.matcher(text); pair.find(); end = pair.end()) {
      String value = requireNonNullElse(pair.group(2), pair.group(3));
      parameters.put(pair.group(1), value.replaceAll("\\\\(.)", "$1"));
    }
    if (end < text.length()) {
      throw invalid(
          "is not a list of keyword=value pairs", "Put a value with spaces between single quotes.");
    }
    return parameters;
  }

  private static String decode(String text, boolean plusIsSpace) {
    try {
      return URLDecoder.decode(plusIsSpace ? text : text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      throw invalid("has a % that two hexadecimal digits do not follow", "Write a % as %25.");
    }
  }

  private static String checkedHost(String host) {
    if (host.contains(",")) {
      throw severalHosts();
    }
    if (host.startsWith("/") || host.startsWith("@")) {
      throw invalid("names a Unix socket", "Give a host name or an address, such as localhost.");
    }
    return host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
  }

  private static void refuseUnknown(Map<String, String> settings) {
    List<String> unknown =
        DebeziumSettings.unusedByWalhouse(settings).keySet().stream()
            .map(key -> key.substring("database.".length()))
            .sorted()
            .toList();
    if (!unknown.isEmpty()) {
      throw invalid(
          "has parameters that Walhouse does not know: " + String.join(", ", unknown),
          "Remove them. If this is the address of a connection pooler, use the direct one.");
    }
  }

  private static ActionableException severalHosts() {
    return invalid("names several hosts", "Give one address that always leads to the primary.");
  }

  private static ActionableException malformed() {
    return invalid(
        "is not of the form postgresql://user:password@host:5432/database?name=value",
        "Percent-encode special characters in its parts, such as / as %2F and @ as %40, and put an IPv6 address between brackets.");
  }

  private static ActionableException invalid(String what, String fix) {
    return new ActionableException(VARIABLE + " " + what + ".", fix);
  }
}
