package io.walhouse.source.api;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableHold;
import io.walhouse.contract.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What a source remembers: its tables and its backfill jobs.
 *
 * @param revision raised by every change
 * @param epoch the highest part of the versions that it gives rows
 * @param resyncPending whether a resync has been asked for, and has not begun
 * @param tables in the order of their OIDs
 * @param jobs oldest first
 * @param holds the tables that the source holds
 * @param left the tables that were replicated, and that the mapper or the table filters no longer
 *     select
 */
public record StateReport(
    long revision,
    int epoch,
    boolean resyncPending,
    List<TableReport> tables,
    List<JobReport> jobs,
    List<TableHold> holds,
    List<TableName> left) {

  /** What to do about a table that has left by mistake. */
  public static final String FIX_FOR_LEFT =
      "To replicate it again, give it an entry in the mapper, or add the entry {\"source_table\": \"*\"} for all other tables. Check the table filters too.";

  public Optional<TableReport> table(long oid) {
    return tables.stream().filter(table -> table.oid() == oid).findFirst();
  }

  /** The tables that a user may mean by {@code schema.table}, or by a bare name. */
  public List<TableReport> find(String name) {
    List<TableReport> qualified = matching(table -> table.toString().equals(name));
    return qualified.isEmpty() ? matching(table -> table.name().equals(name)) : qualified;
  }

  /** Throws unless the name means exactly one table. */
  public TableReport named(String name) {
    List<TableReport> found = find(name);
    if (found.size() != 1) {
      throw notOneTable(name, tableNames());
    }
    return found.get(0);
  }

  /** The error for a name that means no table, or several. */
  public static ActionableException notOneTable(String name, List<String> available) {
    return new ActionableException(
        name + " does not name exactly one replicated table.",
        "Use one of: " + String.join(", ", available) + ".");
  }

  /** Sorted, and as users write them. */
  public List<String> tableNames() {
    return tables.stream().map(table -> table.name().brief()).sorted().toList();
  }

  public Optional<JobReport> job(int id) {
    return jobs.stream().filter(job -> job.id() == id).findFirst();
  }

  /** A table has at most one. */
  public Optional<JobReport> activeJob(long table) {
    return jobs.stream().filter(job -> job.table() == table && job.status().isActive()).findFirst();
  }

  private List<TableReport> matching(Predicate<TableName> test) {
    return tables.stream()
        .filter(table -> test.test(table.name()) || test.test(table.firstName()))
        .toList();
  }
}
