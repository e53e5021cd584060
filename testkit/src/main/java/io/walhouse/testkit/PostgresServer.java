package io.walhouse.testkit;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A throwaway Postgres, set up for logical replication, whose superuser logs in by password. */
public final class PostgresServer extends Server {
  static final String USER = "postgres";
  static final String PASSWORD = "postgres-secret";

  private static final Map<String, String> DEFAULTS =
      Map.of(
          "listen_addresses", Ports.HOST,
          "unix_socket_directories", "",
          "wal_level", "logical",
          "fsync", "off",
          "max_connections", "200",
          "max_replication_slots", "64",
          "max_wal_senders", "64",
          "timezone", "UTC");
  private static final String CONFIGURE =
      """
      cat settings.conf >> data/postgresql.conf
      if [ -f server.key ]; then install -m 600 server.key server.crt data; fi
      """;

  private final String release;
  private final @Nullable Certificates certificates;

  private PostgresServer(
      String release,
      ScratchDirectory directory,
      int port,
      Daemon daemon,
      @Nullable Certificates certificates) {
    super(directory, port, daemon);
    this.release = release;
    this.certificates = certificates;
  }

  public static PostgresServer start() {
    return start(Map.of());
  }

  /** The settings go into {@code postgresql.conf}, over the kit's own. */
  public static PostgresServer start(Map<String, String> settings) {
    return start(PostgresInstallation.MAJOR, settings);
  }

  /** A certain release, whatever the other tests run on. See {@link #offersEveryRelease}. */
  public static PostgresServer start(int major, Map<String, String> settings) {
    return start(String.valueOf(major), settings);
  }

  /** The same for a minor release, such as 17.2. */
  public static PostgresServer start(String release, Map<String, String> settings) {
    return start(release, new ScratchDirectory("postgres"), settings, CONFIGURE, null);
  }

  public static boolean offersEveryRelease() {
    return PostgresInstallation.offersEveryRelease();
  }

  /** A server that refuses connections without TLS. */
  public static PostgresServer startWithTls() {
    var directory = new ScratchDirectory("postgres");
    String tlsOnly = "echo 'hostssl all,replication all all scram-sha-256' > data/pg_hba.conf";
    return start(
        String.valueOf(PostgresInstallation.MAJOR),
        directory,
        Map.of("ssl", "on"),
        CONFIGURE + tlsOnly,
        Certificates.generate(directory.path()));
  }

  private static PostgresServer start(
      String release,
      ScratchDirectory directory,
      Map<String, String> settings,
      String configure,
      @Nullable Certificates certificates) {
    var all = new HashMap<>(DEFAULTS);
    all.putAll(settings);
    directory.write("settings.conf", configuration(all));
    int port = Ports.free();
    Daemon daemon = PostgresInstallation.primary(release, directory.path(), port, configure);
    return started(new PostgresServer(release, directory, port, daemon, certificates));
  }

  public PostgresServer startStandby() {
    return startStandby(Map.of());
  }

  /** A streaming standby of this server, with this server's settings and then the given ones. */
  public PostgresServer startStandby(Map<String, String> settings) {
    var directory = new ScratchDirectory("standby");
    directory.write("settings.conf", configuration(settings));
    String copy =
        """
        pg_basebackup -D data -R -N -c fast -d 'host=%s port=%d user=%s password=%s dbname=postgres'
        cat settings.conf >> data/postgresql.conf
        """
            .formatted(host(), port(), USER, PASSWORD);
    int port = Ports.free();
    Daemon daemon = PostgresInstallation.standby(release, directory.path(), port, copy);
    return started(new PostgresServer(release, directory, port, daemon, certificates));
  }

  /** Makes this standby a primary, on a new timeline. */
  public void promote() {
    // pg_promote() came only with release 12.
    maintenance().execute("COPY (SELECT WHERE false) TO PROGRAM 'pg_ctl promote -W -D .'");
    Waits.await("promotion")
        .until(() -> "f".equals(maintenance().value("SELECT pg_is_in_recovery()")));
  }

  /** A fast shutdown, as a service manager asks for. It waits for the WAL senders. */
  public void shutDown() {
    signal("INT");
    Waits.await("the shutdown of Postgres").until(() -> !isAlive());
  }

  public String user() {
    return USER;
  }

  public String password() {
    return PASSWORD;
  }

  public int majorVersion() {
    return Integer.parseInt(release.replaceFirst("\\..*", ""));
  }

  /** The PEM file of the authority that signed the server's certificate. */
  public Path caCertificate() {
    return Objects.requireNonNull(certificates, "The server was started without TLS").authority();
  }

  public PostgresDatabase createDatabase() {
    return createDatabase("");
  }

  /** The options follow the name in {@code CREATE DATABASE}. */
  public PostgresDatabase createDatabase(String options) {
    String name = UniqueNames.unique();
    maintenance().execute("CREATE DATABASE " + name + " " + options);
    return database(name);
  }

  /** A database that exists already, as on a standby. */
  public PostgresDatabase database(String name) {
    return new PostgresDatabase(this, name);
  }

  PostgresDatabase maintenance() {
    return database("postgres");
  }

  @Override
  void probe() {
    maintenance().execute("SELECT 1");
  }

  private static String configuration(Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(
            setting ->
                "%s = '%s'\n".formatted(setting.getKey(), setting.getValue().replace("'", "''")))
        .collect(joining());
  }
}
