package io.walhouse.source;

import io.walhouse.contract.ActionableException;
import io.walhouse.source.catalog.LockConflictException;
import io.walhouse.source.catalog.StaleCatalogException;
import io.walhouse.source.postgres.PostgresException;
import java.util.Optional;

/** Explains the source's own exceptions to callers that do not know their classes. */
public final class PostgresFailures {
  private PostgresFailures() {}

  /**
   * The cause and the fix of a failed call to Postgres; empty for any other failure. {@code doing}
   * completes "Postgres failed while ...".
   */
  public static Optional<ActionableException> explain(Throwable failure, String doing) {
    if (failure instanceof PostgresException postgres) {
      return Optional.of(postgres.toActionable(doing));
    }
    if (failure instanceof StaleCatalogException || failure instanceof LockConflictException) {
      String what = String.valueOf(failure.getMessage()).replaceFirst("\\.?$", ".");
      return Optional.of(new ActionableException(what, "Try again.", failure));
    }
    return Optional.empty();
  }
}
