package io.walhouse.standalone.cli;

import io.debezium.DebeziumException;
import io.walhouse.contract.ActionableException;
import io.walhouse.source.PostgresFailures;
import io.walhouse.standalone.logging.Logging;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Prints what stopped a command: a sentence for what a person can fix, a trace for a bug. */
public final class FailurePrinter {
  private FailurePrinter() {}

  /** Returns the exit code. */
  public static int report(Throwable failure, PrintWriter err) {
    return report("", failure, err);
  }

  /** {@code subject} goes before the message. */
  static int report(String subject, Throwable failure, PrintWriter err) {
    String message = explain(failure);
    if (Logging.isJson()) {
      LoggerFactory.getLogger(FailurePrinter.class)
          .error(
              subject + (message == null ? failure.toString() : message),
              message == null ? failure : null);
    } else {
      err.println((message == null ? "" : "walhouse: ") + subject + text(failure));
    }
    err.flush();
    return 1;
  }

  static String text(Throwable failure) {
    String message = explain(failure);
    if (message != null) {
      return message;
    }
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return trace.toString().strip();
  }

  /** The failure as a cause and a fix, for the status. */
  static ActionableException describe(Throwable failure) {
    ActionableException problem = problem(failure);
    return problem != null
        ? problem
        : new ActionableException(
            "Walhouse failed with " + failure.getClass().getName() + ".",
            "The end of the log has the stack trace. Start Walhouse again, and report this as a bug.");
  }

  /** Whether no deeper cause says more. */
  private static boolean isLast(Throwable cause) {
    return cause.getCause() == null || explain(cause.getCause()) == null;
  }

  private static @Nullable String explain(Throwable failure) {
    ActionableException problem = problem(failure);
    return problem == null ? null : String.valueOf(problem.getMessage()).strip();
  }

  private static @Nullable ActionableException problem(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof ActionableException problem) {
        return problem;
      }
      if (cause instanceof ConfigException || cause instanceof RetriableException) {
        return new ActionableException(String.valueOf(cause.getMessage()), "");
      }
      Optional<ActionableException> ofPostgres =
          PostgresFailures.explain(cause, "Walhouse was using it");
      if (ofPostgres.isPresent()) {
        return ofPostgres.get();
      }
      if (cause instanceof OutOfMemoryError) {
        return new ActionableException(
            "The JVM ran out of memory, perhaps for a very large value.",
            "Raise -Xmx; nothing is lost.");
      }
      if (cause instanceof DebeziumException && isLast(cause)) {
        return new ActionableException(
            "Debezium has stopped: " + cause.getMessage() + ".",
            "If it cannot convert a value, such as NaN in a numeric, set decimal.handling.mode to string, or use Walhouse's source.");
      }
    }
    return null;
  }
}
