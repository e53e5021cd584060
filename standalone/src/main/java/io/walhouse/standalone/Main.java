package io.walhouse.standalone;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.standalone.cli.BackfillCommand;
import io.walhouse.standalone.cli.CheckCommand;
import io.walhouse.standalone.cli.FailurePrinter;
import io.walhouse.standalone.cli.NatsCommand;
import io.walhouse.standalone.cli.RemoveCommand;
import io.walhouse.standalone.cli.ResyncCommand;
import io.walhouse.standalone.cli.RunCommand;
import io.walhouse.standalone.cli.StatusCommand;
import io.walhouse.standalone.cli.VerifyCommand;
import io.walhouse.standalone.cli.WaitCommand;
import io.walhouse.standalone.config.Environment;
import io.walhouse.standalone.logging.Logging;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The command line. */
@Command(
    name = "walhouse",
    description = "Keeps ClickHouse an exact, live copy of PostgreSQL.",
    footer = {
      "",
      "Settings come from the environment or from .env; see .env.example.",
      "",
      "Examples:",
      "  walhouse check                 test the servers and the settings",
      "  walhouse verify                compare every value with Postgres",
      "  walhouse run                   replicate until stopped",
      "  walhouse status                state, lag and tables of the running one",
      "  walhouse wait                  until all commits so far are visible",
      "  walhouse backfill orders -w    copy a table again, and wait",
      "  walhouse COMMAND --help        the options and examples of a command"
    },
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT,
    subcommands = {
      CheckCommand.class,
      RunCommand.class,
      StatusCommand.class,
      WaitCommand.class,
      VerifyCommand.class,
      BackfillCommand.class,
      ResyncCommand.class,
      RemoveCommand.class,
      NatsCommand.class
    })
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Main())
            .setExecutionStrategy(Main::execute)
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> FailurePrinter.report(failure, command.getErr()))
            .execute(arguments));
  }

  private static int execute(CommandLine.ParseResult parsed) {
    CommandLine walhouse = parsed.commandSpec().commandLine();
    Integer helped = CommandLine.executeHelpRequest(parsed);
    if (helped != null) {
      return helped;
    }
    try {
      Logging.adjust(Environment.load());
    } catch (ActionableException e) {
      return FailurePrinter.report(e, walhouse.getErr());
    }
    return new CommandLine.RunLast().execute(parsed);
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"walhouse " + ReleaseVersion.version()};
    }
  }
}
