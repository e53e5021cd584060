package io.walhouse.testkit;

import static java.util.stream.Collectors.joining;

import io.walhouse.testkit.replicas.ReplicaMode;
import io.walhouse.testkit.replicas.ReplicaSet;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A throwaway ClickHouse with an administrator who logs in by password. Its port speaks HTTP. The
 * system property {@code walhouse.clickhouse} makes it a model of two replicas, and {@code
 * walhouse.compatibility} gives it the defaults of an older release.
 */
public final class ClickHouseServer extends Server {
  /** Empty for one server. */
  public static final Optional<ReplicaMode> SELECTED_MODE =
      Optional.ofNullable(System.getProperty("walhouse.clickhouse"))
          .map(mode -> ReplicaMode.valueOf(mode.toUpperCase(Locale.ROOT)));

  private static final String COMPATIBILITY =
      Optional.ofNullable(System.getProperty("walhouse.compatibility"))
          .map(release -> "<compatibility>" + release + "</compatibility>")
          .orElse("");

  // Otherwise a LIMIT may hang up on the other server, and the library aborts on that.
  private static final String READS_TO_THE_END =
      "<exact_rows_before_limit>1</exact_rows_before_limit>";

  private static final String USER = "walhouse";
  private static final String PASSWORD = "clickhouse-secret";

  // The library's command line logs in as "default", so that user keeps an empty password.
  private static final String USERS =
      """
      <clickhouse>
        <profiles><default>%4$s</default></profiles>
        <quotas><default/></quotas>
        <users>
          <default><password/><networks><ip>::/0</ip></networks></default>
          <%1$s>
            <password>%2$s</password>
            <networks><ip>::/0</ip></networks>
            <access_management>1</access_management>
            <named_collection_control>1</named_collection_control>
          </%1$s>
          %3$s
        </users>
      </clickhouse>
      """;
  private static final String CONFIG =
      """
      <clickhouse>
        <path>%1$s/data/</path>
        <users_config>%1$s/users.xml</users_config>
        <listen_host>%2$s</listen_host>
        <http_port>%3$d</http_port>
        <tcp_port>%4$d</tcp_port>
        <timezone>UTC</timezone>
        <query_log><database>system</database><table>query_log</table></query_log>
        %5$s
      </clickhouse>
      """;

  private record Https(Certificates certificates, TcpProxy terminator) {}

  private final ScratchDirectory directory;
  private final int nativePort;
  private final @Nullable ReplicaSet replicas;
  private @Nullable Https https;

  private ClickHouseServer(ScratchDirectory directory, int port, int nativePort) {
    super(directory, port, ClickHouseInstallation.daemon(directory.path(), port, nativePort));
    this.directory = directory;
    this.nativePort = nativePort;
    replicas = null;
  }

  private ClickHouseServer(ScratchDirectory directory, int port, ReplicaSet replicas) {
    super(directory, port, new ReplicaSetDaemon(replicas));
    this.directory = directory;
    this.replicas = replicas;
    nativePort = replicas.engine(0).nativePort;
  }

  public static ClickHouseServer start() {
    return start("", "");
  }

  /**
   * Adds XML elements to the server's configuration and to its users. The library cannot store
   * users, so {@code CREATE USER} fails.
   */
  public static ClickHouseServer start(String configuration, String users) {
    return start(configuration, users, "");
  }

  /** Two engines behind a balancer, whatever the system property says. */
  public static ClickHouseServer startReplicas(ReplicaMode mode) {
    return startReplicas(mode, "", "", "");
  }

  /** Each engine gets the XML elements, as in {@link #start(String, String, String)}. */
  public static ClickHouseServer startReplicas(
      ReplicaMode mode, String configuration, String users, String profile) {
    List<Integer> nativePorts = List.of(Ports.free(), Ports.free());
    // Replicated tables deduplicate inserts by default.
    String common =
        "<merge_tree><non_replicated_deduplication_window>1000</non_replicated_deduplication_window></merge_tree>"
            + nativePorts.stream()
                .map(nativePort -> replica("<port>" + nativePort + "</port>"))
                .collect(
                    joining(
                        "",
                        "<remote_servers><default><shard>",
                        "</shard></default></remote_servers>"))
            + configuration;
    List<ClickHouseServer> engines =
        nativePorts.stream()
            .map(nativePort -> startEngine(common, users, profile, nativePort))
            .toList();
    int port = Ports.free();
    return started(
        new ClickHouseServer(
            new ScratchDirectory("replicas"), port, new ReplicaSet(mode, port, engines)));
  }

  private static String replica(String port) {
    return "<replica><host>%s</host>%s<user>%s</user><password>%s</password></replica>"
        .formatted(Ports.HOST, port, USER, PASSWORD);
  }

  /** A server with the cluster {@code pair}, whose two shards are itself and the other server. */
  public static ClickHouseServer startInFrontOf(ClickHouseServer other) {
    return startEngine(
        "<remote_servers><pair><shard>%s</shard><shard>%s</shard></pair></remote_servers>"
            .formatted(replica("<port>" + other.nativePort + "</port>"), replica("")),
        "",
        READS_TO_THE_END,
        Ports.free());
  }

  /** Also adds XML elements to the default profile, such as {@code <constraints>}. */
  public static ClickHouseServer start(String configuration, String users, String profile) {
    return SELECTED_MODE
        .map(mode -> startReplicas(mode, configuration, users, profile))
        .orElseGet(() -> startEngine(configuration, users, profile, Ports.free()));
  }

  private static ClickHouseServer startEngine(
      String configuration, String users, String profile, int nativePort) {
    var directory = new ScratchDirectory("clickhouse");
    int port = Ports.free();
    directory.write("users.xml", USERS.formatted(USER, PASSWORD, users, COMPATIBILITY + profile));
    directory.write(
        "config.xml",
        CONFIG.formatted(directory.path(), Ports.HOST, port, nativePort, configuration));
    return started(new ClickHouseServer(directory, port, nativePort));
  }

  /** A server that also has an HTTPS port, to which its databases' URLs then lead. */
  public static ClickHouseServer startWithTls() {
    ClickHouseServer server = start();
    var certificates = Certificates.generate(server.directory.path());
    // The library listens for plain HTTP and TCP only.
    server.https =
        new Https(certificates, TcpProxy.terminatingTls(server.port(), certificates.sslContext()));
    return server;
  }

  public String user() {
    return USER;
  }

  public String password() {
    return PASSWORD;
  }

  /** The controls of the model. */
  public ReplicaSet replicas() {
    return Objects.requireNonNull(replicas, "The server is not a model of replicas");
  }

  /** The settings that go with a test's own statements. */
  Map<String, String> settingsForTests() {
    return replicas == null ? Map.of() : replicas.settingsForTests();
  }

  public int httpsPort() {
    return https().terminator().port();
  }

  /** The PEM file of the authority that signed the server's certificate. */
  public Path caCertificate() {
    return https().certificates().authority();
  }

  public ClickHouseDatabase createDatabase() {
    return createDatabase("");
  }

  /** The options follow the name in {@code CREATE DATABASE}. */
  public ClickHouseDatabase createDatabase(String options) {
    String name = UniqueNames.unique();
    database("system").execute("CREATE DATABASE " + name + " " + options);
    return database(name);
  }

  /** A database that exists already. */
  public ClickHouseDatabase database(String name) {
    return new ClickHouseDatabase(this, name);
  }

  boolean hasTls() {
    return https != null;
  }

  @Override
  void probe() {
    database("system").execute("SELECT 1");
  }

  @Override
  public void close() {
    if (https != null) {
      https.terminator().close();
    }
    super.close();
  }

  private Https https() {
    return Objects.requireNonNull(https, "The server was started without TLS");
  }
}
