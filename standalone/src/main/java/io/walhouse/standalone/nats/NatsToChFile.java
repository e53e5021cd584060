package io.walhouse.standalone.nats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.sink.ClickHouseSinkConnector;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.source.nats.NatsConfig;
import io.walhouse.source.nats.NatsSourceConnector;
import io.walhouse.standalone.config.ConnectorSettings;
import io.walhouse.standalone.config.ProcessSettings;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** NatsToCh's YAML, which is another way to write the connector JSON. */
public final class NatsToChFile {
  private static final Pattern LISTEN = Pattern.compile("(.*):(\\d{1,5})");
  private static final Map<String, String> HTTP_PORTS = Map.of("9000", "8123", "9440", "8443");
  private static final Map<String, String> CONNECTION =
      Map.ofEntries(
          Map.entry("server", NatsConfig.SERVERS),
          Map.entry("client_name", NatsConfig.CLIENT_NAME),
          Map.entry("user", NatsConfig.USER),
          Map.entry("password", NatsConfig.PASSWORD),
          Map.entry("token", NatsConfig.TOKEN),
          Map.entry("credentials_file", NatsConfig.CREDENTIALS),
          Map.entry("ca_file", NatsConfig.TLS_CA),
          Map.entry("keystore_file", NatsConfig.TLS_KEYSTORE),
          Map.entry("keystore_password", NatsConfig.TLS_KEYSTORE_PASSWORD),
          Map.entry("max_reconnect", NatsConfig.MAX_RECONNECTS),
          Map.entry("reconnect_wait", NatsConfig.RECONNECT_WAIT),
          Map.entry("connect_timeout", NatsConfig.CONNECT_TIMEOUT),
          Map.entry("buffer_bytes", NatsConfig.BUFFER_BYTES));
  private static final Map<String, String> SUBJECT =
      Map.of(
          "name", NatsConfig.NAME,
          "queue", NatsConfig.QUEUE,
          "table_name", NatsConfig.TABLE,
          "mode", NatsConfig.MODE,
          "consumer", NatsConfig.CONSUMER,
          "start", NatsConfig.START);

  private final List<String> notices = new ArrayList<>();
  private final boolean debug;
  private final @Nullable InetSocketAddress listenAddress;
  private final ProcessSettings connectors;

  /** Throws an {@link ActionableException} that names the line at fault. */
  public NatsToChFile(Path file) {
    YamlSection root = YamlSection.read(file);
    debug = root.flag("debug");
    listenAddress = root.section("http").flatMap(this::listenAddress).orElse(null);
    YamlSection clickHouse = required(root, "clickhouse");
    String database = clickHouse.text("db").orElse("default").strip();
    connectors = new ProcessSettings(List.of(source(root, database)), sink(clickHouse, database));
    notices.addAll(root.unknownKeyWarnings());
  }

  public boolean debug() {
    return debug;
  }

  public Optional<InetSocketAddress> listenAddress() {
    return Optional.ofNullable(listenAddress);
  }

  public ProcessSettings connectors() {
    return connectors;
  }

  /** What is ignored, or is not taken literally. */
  public List<String> notices() {
    return notices;
  }

  private static YamlSection required(YamlSection parent, String key) {
    return parent.section(key).orElseThrow(() -> parent.missing(key));
  }

  private Optional<InetSocketAddress> listenAddress(YamlSection http) {
    Optional<String> text = http.text("listen_addr");
    http.ignore("read_timeout", "write_timeout", "idle_timeout");
    notices.addAll(http.unknownKeyWarnings());
    if (text.isEmpty()) {
      return Optional.empty();
    }
    Matcher parts = LISTEN.matcher(text.get().strip());
    if (parts.matches() && Integer.parseInt(parts.group(2)) <= 65_535) {
      int port = Integer.parseInt(parts.group(2));
      InetSocketAddress address =
          parts.group(1).isEmpty()
              ? new InetSocketAddress(port)
              : new InetSocketAddress(parts.group(1), port);
      if (!address.isUnresolved()) {
        return Optional.of(address);
      }
    }
    throw http.problem(
        "listen_addr", "is no address of this machine", "Write \":9098\" or \"127.0.0.1:9098\".");
  }

  private ConnectorSettings sink(YamlSection clickHouse, String database) {
    YamlSettings sink = new YamlSettings("clickhouse", ClickHouseSinkConnector.class);
    sink.set(SinkConfig.URL, clickHouse, "host", Optional.of(url(clickHouse, database)));
    sink.copy(SinkConfig.USER, clickHouse, "user");
    sink.copy(SinkConfig.PASSWORD, clickHouse, "password");
    sink.copy(SinkConfig.SSL_CA, clickHouse, "ca_file");
    // One publisher's bad value must not stop every subject, and so lose what Core NATS sends.
    sink.set("errors.tolerance", "all");
    // The server slows down with the number of messages that wait for their acknowledgement.
    sink.set("batch.max.wait.ms", "250");
    clickHouse.ignore("conn_max_lifetime", "max_open_conns", "max_idle_conns");
    notices.addAll(clickHouse.unknownKeyWarnings());
    return sink.checked(SinkConfig.definition());
  }

  private String url(YamlSection clickHouse, String database) {
    String host = clickHouse.text("host").orElseThrow(() -> clickHouse.missing("host")).strip();
    if (!host.matches("[\\w.-]+|\\[[\\p{XDigit}:.]+]")) {
      throw clickHouse.problem(
          "host", "is not a host name", "Give the name alone, and the port under port.");
    }
    String given = clickHouse.text("port").orElse("8123").strip();
    if (!given.matches("[1-9]\\d{0,4}") || Integer.parseInt(given) > 65_535) {
      throw clickHouse.problem("port", "is not a port", "Write a number up to 65535.");
    }
    String port = HTTP_PORTS.getOrDefault(given, given);
    if (!port.equals(given)) {
      notices.add(
          "ClickHouse's port %s is the native one. Walhouse speaks HTTP, and uses %s."
              .formatted(given, port));
    }
    boolean secure =
        clickHouse.flag("secure") || port.equals("8443") || clickHouse.text("ca_file").isPresent();
    return "%s://%s:%s/%s"
        .formatted(
            secure ? "https" : "http",
            host,
            port,
            URLEncoder.encode(database, UTF_8).replace("+", "%20"));
  }

  /** The connector's name enters those of its consumers, so each database gets every message. */
  private ConnectorSettings source(YamlSection root, String database) {
    YamlSettings source = new YamlSettings("nats-" + database, NatsSourceConnector.class);
    YamlSection nats = required(root, "nats");
    CONNECTION.forEach((key, setting) -> source.copy(setting, nats, key));
    source.copyDuration(NatsConfig.ACK_WAIT, nats, "ack_wait");
    nats.ignore("max_wait");
    notices.addAll(nats.unknownKeyWarnings());
    source.copy(NatsConfig.MAPPER, root, "mapper_file");
    List<String> aliases = new ArrayList<>();
    for (YamlSection subject : root.sections("subjects")) {
      String alias = String.valueOf(aliases.size() + 1);
      aliases.add(alias);
      addSubject(source, NatsConfig.prefix(alias), subject);
    }
    source.set(NatsConfig.SUBJECTS, String.join(",", aliases));
    return source.checked(NatsConfig.definition(source.values()));
  }

  private void addSubject(YamlSettings source, String prefix, YamlSection subject) {
    SUBJECT.forEach((key, setting) -> source.copy(prefix + setting, subject, key));
    if (subject.flag("use_buffer")) {
      YamlSection buffer = required(subject, "buffer_config");
      for (String key : List.of("max_size", "max_wait")) {
        if (buffer.text(key).isEmpty()) {
          throw buffer.missing(key);
        }
      }
      source.copy(prefix + NatsConfig.MAX_SIZE, buffer, "max_size");
      source.copyDuration(prefix + NatsConfig.MAX_WAIT, buffer, "max_wait");
      notices.addAll(buffer.unknownKeyWarnings());
    }
    subject.ignore("buffer_config");
    notices.addAll(subject.unknownKeyWarnings());
  }
}
