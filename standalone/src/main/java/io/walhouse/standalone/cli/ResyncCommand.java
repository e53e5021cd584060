package io.walhouse.standalone.cli;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.RowVersion;
import io.walhouse.source.api.SourceCommand;
import io.walhouse.source.api.StateReport;
import io.walhouse.source.api.TableSelection;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.config.ProcessSettings;
import io.walhouse.standalone.control.ConnectSourceControl;
import io.walhouse.standalone.control.OfflineSourceControl;
import io.walhouse.standalone.control.SourceControl;
import io.walhouse.standalone.control.TableChoice;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code walhouse resync}: edits the stored offset, so that the next start recovers from a gap. */
@Command(
    name = "resync",
    description = {
      "Recovers from a gap, such as a lost slot or a restored server. Stop `walhouse run` first.",
      "The next start replaces the slot if it must, and copies every table again, with versions higher than all that ClickHouse holds. With tables, only those are copied again."
    },
    footer = {
      "",
      "Examples:",
      "  walhouse resync",
      "  walhouse resync orders",
      "  walhouse resync -c eu.json -c us.json -c sink.json --connector eu",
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
    if (epoch < 0 || epoch > RowVersion.MAX_EPOCH) {
      throw new ActionableException(
          "--epoch " + epoch + " is out of range.",
          "Give a number up to " + RowVersion.MAX_EPOCH + ".");
    }
    List<ConnectSourceControl> cluster = connect.sources();
    if (!cluster.isEmpty()) {
      resync(
          cluster,
          source -> epoch,
          (source, what) ->
              source
                  .pausedNotice()
                  .orElse(
                      "Source "
                          + source.name()
                          + " has been restarted, and is copying "
                          + what
                          + "."));
      return 0;
    }
    List<OfflineSourceControl> stored =
        ProcessSettings.of(files, Environment.load()).bySource(connect.connector()).stream()
            .map(OfflineSourceControl::new)
            .toList();
    try {
      resync(
          stored,
          source -> Math.max(epoch, source.highestEpochWritten() + 1),
          (source, what) ->
              "The next `walhouse run` copies "
                  + what
                  + (stored.size() > 1 ? " of " + source.name() : "")
                  + " again.");
    } finally {
      stored.forEach(OfflineSourceControl::close);
    }
    return 0;
  }

  private <S extends SourceControl> void resync(
      List<S> sources, ToIntFunction<S> leastEpoch, BiFunction<S, String, String> message)
      throws InterruptedException {
    List<StateReport> states = new ArrayList<>();
    for (S source : tables.isEmpty() ? List.<S>of() : sources) {
      states.add(source.read());
    }
    TableChoice choice = new TableChoice(tables, states).checked();
    for (int i = 0; i < sources.size(); i++) {
      S source = sources.get(i);
      if (tables.isEmpty()) {
        source.apply(new SourceCommand.Resync(leastEpoch.applyAsInt(source)));
        System.out.println(message.apply(source, "every table"));
      } else if (!choice.of(i).isEmpty()) {
        source.apply(
            new SourceCommand.RequireBackfills(new TableSelection.ByOid(choice.oidsOf(i))));
        System.out.println(message.apply(source, String.join(", ", choice.of(i))));
      }
    }
  }
}
