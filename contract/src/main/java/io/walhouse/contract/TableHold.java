package io.walhouse.contract;

import org.jspecify.annotations.Nullable;

/**
 * A table that has stopped because of trouble of its own, while the other tables go on. It resumes
 * by itself once the cause is gone.
 *
 * @param destination as {@code database.table}; null if the source holds all of the table's
 * @param what the cause, in whole sentences without row values
 * @param fix what a person must do
 * @param row the key of the row at fault, or the server's own words; never for an error tracker
 * @param sinceMillis since 1970
 * @param waitingChanges how many wait in a backlog; 0 where a backfill will make up for them
 */
public record TableHold(
    TableName table,
    @Nullable String destination,
    String what,
    String fix,
    @Nullable String row,
    long sinceMillis,
    long waitingChanges) {

  /** As the error of a command that needs the table to flow. */
  public ActionableException toError() {
    return new ActionableException("Table " + table + " is held. " + what, fix, row, null);
  }
}
