package io.walhouse.standalone.cli;

import io.walhouse.contract.Problem;
import io.walhouse.contract.Version;
import io.walhouse.source.state.Jobs;
import io.walhouse.source.state.State;
import io.walhouse.standalone.config.Connectors;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.state.ConnectState;
import io.walhouse.standalone.state.StoredState;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code walhouse resync}: edits the stored offset, so that the next start recovers from a gap. */
@Command(
    name = "resync",
    description = {
      "Recovers from a gap, such as a lost slot or a restored server. Stop `walhouse run` first.",
      "The next start replaces the slot if it must, and copies every table again, with versions that outrank all that ClickHouse holds. With tables, only those are copied again."
    },
    footer = {
      "",
      "Examples:",
      "  walhouse resync",
      "  walhouse resync orders",
      "  walhouse resync --connect http://localhost:8083"
    })
public final class ResyncCommand implements Callable<Integer> {

  @Parameters(paramLabel = "TABLE", description = "A table, as name or schema.name.")
  private List<String> tables = List.of();

  @Option(
      names = {"-c", "--config"},
      paramLabel = "FILE",
      description = "The connector JSON that `run` takes, once for each file.")
  private List<Path> files = List.of();

  @Option(
      names = "--epoch",
      paramLabel = "N",
      description = "The least epoch to move to, if the offset of a Connect cluster was lost.")
  private int epoch;

  @Mixin private ConnectOptions connect = new ConnectOptions();

  @Override
  public Integer call() throws InterruptedException {
    if (epoch < 0 || epoch > Version.MAX_EPOCH) {
      throw new Problem(
          "--epoch " + epoch + " is out of range.",
          "Give a number up to " + Version.MAX_EPOCH + ".");
    }
    ConnectState cluster = connect.state();
    if (cluster != null) {
      cluster.change(state -> resync(state, epoch));
      System.out.println("The source has been restarted, and is copying.");
      return 0;
    }
    try (StoredState stored = new StoredState(Connectors.of(files, Environment.load()))) {
      int atLeast = Math.max(epoch, stored.highestEpochWritten() + 1);
      stored.change(state -> resync(state, atLeast));
    }
    System.out.println(
        "The next `walhouse run` copies "
            + (tables.isEmpty() ? "every table" : String.join(", ", tables))
            + " again.");
    return 0;
  }

  private State resync(State state, int atLeast) {
    if (tables.isEmpty()) {
      return state.resync(atLeast);
    }
    Jobs jobs = state.jobs();
    for (String name : tables) {
      long table = state.named(name);
      jobs = jobs.require(table, state.table(table), List.of());
    }
    return state.with(jobs);
  }
}
