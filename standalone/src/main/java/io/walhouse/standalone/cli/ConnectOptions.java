package io.walhouse.standalone.cli;

import io.walhouse.standalone.control.ConnectSourceControl;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Points a command at Kafka Connect, and at one source of several. */
final class ConnectOptions {

  @Option(
      names = "--connect",
      paramLabel = "URL",
      description = "The REST address of the Kafka Connect cluster that runs the sources.")
  private @Nullable URI url;

  @Option(
      names = "--connector",
      paramLabel = "NAME",
      description = "Only the source connector of this name. By default all.")
  private @Nullable String connector;

  @Nullable String connector() {
    return connector;
  }

  @Nullable URI url() {
    return url;
  }

  /** Empty for the standalone. */
  List<ConnectSourceControl> sources() {
    return url == null ? List.of() : ConnectSourceControl.in(url, connector);
  }
}
