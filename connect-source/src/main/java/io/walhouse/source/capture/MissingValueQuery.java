package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Fills the {@link MissingValues} of one table with one query: it reads rows again by their keys,
 * or has Postgres evaluate their generating expressions. A row that is read may be newer than its
 * change, but then a later change carries it anyway.
 */
final class MissingValueQuery {
  private final CapturedTable captured;
  private final IncompleteRow.Subject subject;
  private final boolean evaluates;
  private final List<IncompleteRow> incompleteRows;
  private long readRows;
  private long readBytes;

  MissingValueQuery(IncompleteRow.Subject subject, List<IncompleteRow> incompleteRows) {
    this.subject = subject;
    captured = subject.captured();
    evaluates = subject.evaluates();
    this.incompleteRows = incompleteRows;
  }

  /** The bytes that some queries may still read together. */
  static final class Budget {
    private long left;

    Budget(long bytes) {
      left = bytes;
    }

    boolean isSpent() {
      return left < 0;
    }
  }

  /** Cuts a query short. The rows before it are resolved. */
  static final class BudgetSpentException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  IncompleteRow.Subject subject() {
    return subject;
  }

  List<IncompleteRow> openRows() {
    return incompleteRows.stream()
        .filter(row -> row.outcome == IncompleteRow.Outcome.OPEN)
        .toList();
  }

  /** The average size of the rows that it has read; 0 if there were none. */
  long rowBytes() {
    return readBytes / Math.max(1, readRows);
  }

  /** Adds the query, which resolves the open rows in order. */
  void addTo(TableReader.Reads reads, TableReader reader, Budget budget) {
    if (captured.isDropped()) {
      markGone(List.of(incompleteRows));
      return;
    }
    Map<List<String>, List<IncompleteRow>> byInputs = new LinkedHashMap<>();
    openRows()
        .forEach(row -> byInputs.computeIfAbsent(row.inputs, inputs -> new ArrayList<>()).add(row));
    List<List<IncompleteRow>> groups = List.copyOf(byInputs.values());
    int[] wanted = IntStream.range(0, captured.columns().size()).filter(this::isWanted).toArray();
    String select = query(reader, groups, wanted);
    Consumer<RowStream> resolve = rows -> resolve(rows, groups, wanted, budget);
    if (subject.readsTable()) {
      reads.add(captured.table(), select, resolve);
    } else {
      reads.evaluate(select, resolve);
    }
  }

  private void resolve(
      RowStream rows, List<List<IncompleteRow>> groups, int[] wanted, Budget budget) {
    Tuple tuple = new Tuple();
    int next = 0;
    for (ByteSlice row; (row = rows.next()) != null; ) {
      tuple.readRow(row, wanted.length + 1);
      int found = Integer.parseInt(requireNonNull(tuple.text(0)));
      markGone(groups.subList(next, found));
      fill(groups.get(found), wanted, tuple);
      next = found + 1;
      readRows++;
      readBytes += row.length();
      budget.left -= row.length();
      if (budget.isSpent()) {
        throw new BudgetSpentException();
      }
    }
    markGone(groups.subList(next, groups.size()));
  }

  private boolean isWanted(int column) {
    return evaluates
        ? subject.generated().contains(column)
        : !captured.table().key().contains(captured.columns().get(column).name());
  }

  private static void markGone(List<List<IncompleteRow>> groups) {
    groups.forEach(
        group -> group.forEach(incomplete -> incomplete.outcome = IncompleteRow.Outcome.GONE));
  }

  private void fill(List<IncompleteRow> group, int[] wanted, Tuple tuple) {
    for (int i = 0; i < wanted.length; i++) {
      int column = wanted[i];
      Object value = captured.decode(column, tuple, i + 1);
      for (IncompleteRow incomplete : group) {
        // A large value that the WAL had is not held twice.
        if (evaluates
            ? incomplete.row[column] == IncompleteRow.MISSING
            : !Objects.equals(incomplete.row[column], value)) {
          incomplete.row[column] = value;
        }
        @Nullable Object[] logged = incomplete.change.logged();
        if (!evaluates && logged != null && logged[column] == IncompleteRow.CURRENT_VALUE) {
          logged[column] = value;
        }
      }
    }
    group.forEach(incomplete -> incomplete.outcome = IncompleteRow.Outcome.FILLED);
  }

  private String query(TableReader reader, List<List<IncompleteRow>> groups, int[] wanted) {
    StringJoiner rows = new StringJoiner(",");
    for (int n = 0; n < groups.size(); n++) {
      StringJoiner row = new StringJoiner(",", "(", ")").add(String.valueOf(n));
      groups.get(n).get(0).inputs.forEach(row::add);
      rows.add(row.toString());
    }
    List<Attribute> inputs = evaluates ? subject.operands() : captured.keyColumns();
    String names =
        inputs.stream().map(column -> ", " + PostgresSql.name(column.name())).collect(joining());
    String values =
        Arrays.stream(wanted)
            .mapToObj(captured.columns()::get)
            .map(
                column ->
                    evaluates
                        ? ", (" + column.expression() + ")" + column.cast()
                        : ", t." + PostgresSql.name(column.name()))
            .collect(joining());
    // No column can be called ctid, so the name is free.
    return "SELECT v.ctid%s FROM (VALUES %s) v(ctid%s) %s ORDER BY 1"
        .formatted(values, rows, names, evaluates ? "" : join(reader));
  }

  /** A row that has since left the publication's row filter counts as gone. */
  private String join(TableReader reader) {
    PublishedTable table = captured.table();
    boolean filtered = table.parts().stream().anyMatch(part -> part.filter() != null);
    KeyRangeQuery rows =
        filtered ? KeyRangeQuery.of(reader, table, List.of()) : KeyRangeQuery.unfiltered(table);
    return "JOIN (%s) t USING (%s)"
        .formatted(
            rows.select(
                PostgresSql.names(captured.columns().stream().map(Attribute::name).toList())),
            PostgresSql.names(table.key()));
  }
}
