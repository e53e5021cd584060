package io.walhouse.standalone.cli;

import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.http.HttpEndpoint;
import io.walhouse.standalone.logging.Logging;
import io.walhouse.standalone.nats.NatsToChFile;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code walhouse nats}. */
@Command(
    name = "nats",
    description = "Writes the messages of NATS subjects to ClickHouse until it is stopped.",
    footer = {"", "Example:", "  walhouse nats --config nats.example.yaml"})
public final class NatsCommand implements Callable<Integer> {
  @Option(
      names = {"--config", "-config"},
      required = true,
      paramLabel = "FILE",
      description = "A YAML file in NatsToCh's format.")
  private Path config = Path.of("");

  @Override
  public Integer call() {
    Environment environment = Environment.load();
    NatsToChFile file = new NatsToChFile(config);
    if (file.debug()) {
      Logging.debug();
    }
    Logger log = LoggerFactory.getLogger(NatsCommand.class);
    file.notices().forEach(notice -> log.warn("{}", notice));
    HttpEndpoint endpoint =
        file.listenAddress()
            .map(
                address -> HttpEndpoint.of(address.getHostString(), address.getPort(), environment))
            .orElseGet(() -> HttpEndpoint.of(environment));
    ReplicationService service = new ReplicationService(file.connectors(), environment);
    // NatsToCh's users scrape it from other machines, and have no token.
    if (endpoint.token() == null) {
      service.metrics().openToAll();
    }
    return service.run(endpoint);
  }
}
