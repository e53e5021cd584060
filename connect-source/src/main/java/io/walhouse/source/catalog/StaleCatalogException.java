package io.walhouse.source.catalog;

import io.walhouse.contract.TableName;

/** A table has been altered since the catalog was read. Read it again and retry. */
public final class StaleCatalogException extends RuntimeException {
  private static final long serialVersionUID = 1;

  StaleCatalogException(TableName table) {
    super("Table " + table + " has just been altered");
  }
}
