package io.walhouse.standalone;

import io.walhouse.contract.Release;
import io.walhouse.standalone.cli.BackfillCommand;
import io.walhouse.standalone.cli.Failures;
import io.walhouse.standalone.cli.ResyncCommand;
import io.walhouse.standalone.cli.RunCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The command line. */
@Command(
    name = "walhouse",
    description = "Keeps ClickHouse an exact, live copy of PostgreSQL.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = {RunCommand.class, BackfillCommand.class, ResyncCommand.class})
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Main())
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> Failures.report(failure, command.getErr()))
            .execute(arguments));
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"walhouse " + Release.version()};
    }
  }
}
