package io.walhouse.testkit;

import java.nio.file.Path;
import java.util.List;

/** Apicurio Registry, from its Maven artifact, with its schemas in memory. It is always local. */
public final class SchemaRegistry extends Server {

  private static final String RELEASE = "2.6.13.Final";

  private SchemaRegistry(ScratchDirectory directory, int port, Daemon daemon) {
    super(directory, port, daemon);
  }

  public static SchemaRegistry start() {
    Path jar =
        Installer.mavenArchive(
                "apicurio-" + RELEASE,
                "io.apicurio:apicurio-registry-app:" + RELEASE + ":tar.gz:all")
            .resolve("apicurio-registry-app-" + RELEASE + "-runner.jar");
    var directory = new ScratchDirectory("registry");
    int port = Ports.free();
    String unused = "http://" + Ports.HOST + ":" + port + "/unused";
    List<String> flags =
        List.of(
            "-Xmx512m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Dquarkus.http.host=" + Ports.HOST,
            "-Dquarkus.http.port=" + port,
            // Logins are off. Even so, no default may name a server beyond this one.
            "-Dquarkus.oidc.tenant-enabled=false",
            "-Dquarkus.oidc.auth-server-url=" + unused,
            "-Dregistry.auth.url.configured=" + unused);
    var daemon = new LocalDaemon(directory.path(), Jvm.command(flags, "-jar", jar.toString()));
    return started(new SchemaRegistry(directory, port, daemon));
  }

  /** The directory of Apicurio's converters, as a worker's plugin. It has no service file. */
  public static Path converters() {
    return Installer.maven(
        "apicurio-converter-" + RELEASE,
        List.of("io.apicurio:apicurio-registry-utils-converter:" + RELEASE));
  }

  public String url() {
    return "http://" + host() + ":" + port() + "/apis/registry/v2";
  }

  @Override
  void probe() {
    new ConnectRest(url()).get("/search/artifacts");
  }
}
