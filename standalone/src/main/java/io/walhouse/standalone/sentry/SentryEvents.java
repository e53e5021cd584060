package io.walhouse.standalone.sentry;

import io.sentry.Sentry;
import io.sentry.SentryEvent;
import io.sentry.SentryLevel;
import io.sentry.SentryOptions;
import io.sentry.SentryStackTraceFactory;
import io.sentry.protocol.Message;
import io.sentry.protocol.SentryException;
import io.sentry.protocol.SentryStackTrace;
import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.runtime.ReleaseVersion;
import io.walhouse.sink.client.RequestRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Builds events by hand, and never gives Sentry a throwable: any message that a server, a library
 * or a user's script has written may quote a row or a secret. Only class names, stack frames and
 * the words of an {@link ActionableException} leave the process.
 */
final class SentryEvents {
  private static final int FLUSH_TIMEOUT_MILLIS = 5_000;
  private static final int MAX_CAUSES = 20;
  private static final String WITHHELD = "[see the log]";

  private SentryEvents() {}

  static void send(String dsn, @Nullable String sentryEnvironment, Throwable failure) {
    if (start(dsn, sentryEnvironment)) {
      Sentry.captureEvent(
          event(failure, new SentryStackTraceFactory(Sentry.getCurrentScopes().getOptions())));
      Sentry.flush(FLUSH_TIMEOUT_MILLIS);
    }
  }

  static void send(String dsn, @Nullable String sentryEnvironment, TableHold hold) {
    if (start(dsn, sentryEnvironment)) {
      Sentry.captureEvent(event(hold));
    }
  }

  private static synchronized boolean start(String dsn, @Nullable String sentryEnvironment) {
    if (Sentry.isEnabled()) {
      return true;
    }
    SentryOptions options = new SentryOptions();
    options.setDsn(dsn);
    options.setEnvironment(sentryEnvironment);
    options.setRelease("walhouse@" + ReleaseVersion.version());
    options.addInAppInclude("io.walhouse");
    options.setAttachStacktrace(false);
    options.setSendModules(false);
    options.setEnableUncaughtExceptionHandler(false);
    options.setEnableShutdownHook(false);
    try {
      Sentry.init(options);
    } catch (IllegalArgumentException e) {
      LoggerFactory.getLogger(SentryEvents.class).warn("Sentry does not accept SENTRY_DSN");
      return false;
    }
    return true;
  }

  /** A hold is stored as text, so whatever follows a colon counts as a server's words. */
  static SentryEvent event(TableHold hold) {
    Message message = new Message();
    message.setFormatted(
        "Table " + hold.table() + " is held. " + withoutQuote(hold.what()) + " " + hold.fix());
    SentryEvent event = new SentryEvent();
    event.setLevel(SentryLevel.ERROR);
    event.setMessage(message);
    event.setFingerprints(List.of("held", hold.table().toString()));
    return event;
  }

  private static String withoutQuote(String what) {
    return what.replaceFirst("(?s): .*", ": " + WITHHELD + ".");
  }

  static SentryEvent event(Throwable failure, SentryStackTraceFactory frames) {
    SentryEvent event = new SentryEvent();
    event.setLevel(SentryLevel.FATAL);
    List<SentryException> innermostFirst = new ArrayList<>();
    for (Throwable cause : chain(failure).toList()) {
      SentryException exception = new SentryException();
      exception.setType(cause.getClass().getSimpleName());
      exception.setModule(cause.getClass().getPackageName());
      exception.setStacktrace(
          new SentryStackTrace(frames.getStackFrames(cause.getStackTrace(), false)));
      if (cause instanceof ActionableException problem && event.getMessage() == null) {
        Message message = new Message();
        message.setFormatted(ownWords(problem));
        event.setMessage(message);
        exception.setValue(message.getFormatted());
      }
      innermostFirst.add(0, exception);
    }
    event.setExceptions(innermostFirst);
    return event;
  }

  /**
   * Leaves out what the exception quotes from its causes, and ClickHouse's words, which a {@link
   * RequestRefusedException} has after a colon.
   */
  private static String ownWords(ActionableException problem) {
    String what = problem.what();
    if (problem instanceof RequestRefusedException) {
      what = withoutQuote(what);
    }
    for (Throwable cause : chain(problem).skip(1).toList()) {
      String quoted = cause.getMessage();
      if (quoted != null && !quoted.isBlank()) {
        what = what.replace(quoted, WITHHELD);
      }
    }
    return what + " " + problem.fix();
  }

  private static Stream<Throwable> chain(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
  }
}
