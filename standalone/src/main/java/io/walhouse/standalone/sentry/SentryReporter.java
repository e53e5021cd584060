package io.walhouse.standalone.sentry;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.standalone.config.Environment;
import org.jspecify.annotations.Nullable;

/**
 * Tells Sentry what stopped the process, or holds a table. Sentry's classes are loaded only then.
 */
public final class SentryReporter {
  private static final String DSN = "https?://[^/@\\s]+@[^/@\\s]+(/[^/\\s]+)+";

  private final @Nullable String dsn;
  private final @Nullable String sentryEnvironment;

  private SentryReporter(@Nullable String dsn, @Nullable String sentryEnvironment) {
    this.dsn = dsn;
    this.sentryEnvironment = sentryEnvironment;
  }

  /** Without SENTRY_DSN it reports nothing. */
  public static SentryReporter of(Environment environment) {
    String dsn = environment.get("SENTRY_DSN").map(String::strip).orElse(null);
    if (dsn != null && !dsn.matches(DSN)) {
      throw new ActionableException(
          "SENTRY_DSN is not of the form https://KEY@HOST/PROJECT.",
          "Copy it from the project's settings in Sentry, or leave it empty.");
    }
    return new SentryReporter(dsn, environment.get("SENTRY_ENVIRONMENT").orElse(null));
  }

  /** Sends the event in the background. */
  public void report(TableHold hold) {
    if (dsn != null) {
      SentryEvents.send(dsn, sentryEnvironment, hold);
    }
  }

  /** Returns once the event is sent, or after a few seconds. */
  public void report(Throwable failure) {
    if (dsn != null) {
      SentryEvents.send(dsn, sentryEnvironment, failure);
    }
  }
}
