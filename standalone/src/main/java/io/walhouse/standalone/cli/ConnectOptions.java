package io.walhouse.standalone.cli;

import io.walhouse.standalone.check.Cluster;
import io.walhouse.standalone.state.ConnectState;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Points a command at a source that runs in Kafka Connect. */
final class ConnectOptions {

  @Option(
      names = "--connect",
      paramLabel = "URL",
      description = "The REST address of the Kafka Connect cluster that runs the source.")
  private @Nullable URI url;

  @Option(
      names = "--connector",
      paramLabel = "NAME",
      description = "The source connector, if that cluster runs several.")
  private @Nullable String connector;

  @Nullable ConnectState state() {
    return url == null ? null : new ConnectState(url, connector);
  }

  @Nullable Cluster cluster(@Nullable String sink) {
    return url == null ? null : new Cluster(new ConnectState(url, connector), sink);
  }
}
