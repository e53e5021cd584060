package io.walhouse.source.catalog;

import io.walhouse.contract.TableName;

/** A read gave way to a transaction that holds or wants a lock on its table. Try again later. */
public final class LockConflictException extends RuntimeException {
  private static final long serialVersionUID = 1;

  LockConflictException(TableName table) {
    super("Waiting for a transaction that has locked " + table + ".");
  }
}
