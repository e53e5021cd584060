package io.walhouse.source.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An open transaction that the creation of the slot waits for.
 *
 * @param pid of its session; 0 for a prepared transaction, which has none
 * @param preparedName null unless it is a prepared transaction
 * @param atLeast Postgres hides the session's start from this user, so the age is that of the wait
 */
public record BlockingTransaction(
    int pid, @Nullable String preparedName, Duration age, boolean atLeast) {

  public String what() {
    return "Postgres cannot create the replication slot until %s ends. It has been open for %s%d s."
        .formatted(
            preparedName == null ? "the transaction of pid " + pid : "a prepared transaction",
            atLeast ? "at least " : "",
            age.toSeconds());
  }

  public String fix() {
    return "Walhouse starts by itself once it ends. To roll it back, run: "
        + (preparedName == null
            ? "SELECT pg_terminate_backend(" + pid + ");"
            : "ROLLBACK PREPARED '" + preparedName.replace("'", "''") + "';");
  }
}
