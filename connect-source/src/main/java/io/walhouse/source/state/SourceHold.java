package io.walhouse.source.state;

import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import org.jspecify.annotations.Nullable;

/**
 * Why the source holds a table. A table has at most one of each kind.
 *
 * @param table its OID
 * @param row see {@link TableHold}. It never shows a key that is hidden.
 */
public record SourceHold(
    long table,
    TableName name,
    SourceHold.Kind kind,
    String what,
    String fix,
    @Nullable String row,
    long sinceMillis) {
  /** What ends the hold. */
  public enum Kind {
    /** A reading of the catalog that no longer shows the problem. */
    CATALOG,
    /** Progress of the table's backfill. */
    BACKFILL,
    /** A change of the table or the mapper, after which its history can be exact. */
    HISTORY
  }

  public TableHold toReport() {
    return new TableHold(name, null, what, fix, row, sinceMillis, 0);
  }
}
