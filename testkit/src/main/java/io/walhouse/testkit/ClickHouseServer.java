package io.walhouse.testkit;

import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A throwaway ClickHouse with an administrator who logs in by password. Its port speaks HTTP. */
public final class ClickHouseServer extends Server {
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
  private @Nullable Https https;

  private ClickHouseServer(ScratchDirectory directory, int port, int nativePort) {
    super(directory, port, ClickHouseInstallation.daemon(directory.path(), port, nativePort));
    this.directory = directory;
    this.nativePort = nativePort;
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

  /** A server with the cluster {@code pair}, whose two shards are itself and the other server. */
  public static ClickHouseServer startInFrontOf(ClickHouseServer other) {
    String shard =
        "<shard><replica><host>%s</host>%s<user>%s</user><password>%s</password></replica></shard>";
    return start(
        "<remote_servers><pair>"
            + shard.formatted(Ports.HOST, "<port>" + other.nativePort + "</port>", USER, PASSWORD)
            + shard.formatted(Ports.HOST, "", USER, PASSWORD)
            + "</pair></remote_servers>",
        "",
        // Otherwise a LIMIT may hang up on the other shard, and the library aborts on that.
        "<exact_rows_before_limit>1</exact_rows_before_limit>");
  }

  private static ClickHouseServer start(String configuration, String users, String profile) {
    var directory = new ScratchDirectory("clickhouse");
    int port = Ports.free();
    int nativePort = Ports.free();
    directory.write("users.xml", USERS.formatted(USER, PASSWORD, users, profile));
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
