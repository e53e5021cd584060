package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.KeyRangeQuery;
import io.walhouse.source.catalog.PublishedTable;
import io.walhouse.source.catalog.TableReader;
import io.walhouse.source.postgres.PostgresSession;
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
import java.util.function.Function;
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

  MissingValueQuery(IncompleteRow.Subject subject, List<IncompleteRow> incompleteRows) {
    this.subject = subject;
    captured = subject.captured();
    evaluates = subject.evaluates();
    this.incompleteRows = incompleteRows;
  }

  /**
   * Resolves the rows in order until {@code budget} bytes are read, and returns what is left of the
   * budget. A negative result means that the query was cut short.
   */
  long run(TableReader reader, long budget) {
    if (captured.isDropped()) {
      markGone(List.of(incompleteRows));
      return budget;
    }
    Function<PostgresSession, Long> work =
        session -> {
          long left = run(session, budget);
          if (left < 0) {
            reader.disconnect();
          }
          return left;
        };
    return subject.readsTable() ? reader.read(captured.table(), work) : reader.evaluate(work);
  }

  private long run(PostgresSession session, long budget) {
    Map<List<String>, List<IncompleteRow>> byInputs = new LinkedHashMap<>();
    incompleteRows.forEach(
        incomplete ->
            byInputs
                .computeIfAbsent(incomplete.inputs, inputs -> new ArrayList<>())
                .add(incomplete));
    List<List<IncompleteRow>> groups = List.copyOf(byInputs.values());
    int[] wanted = IntStream.range(0, captured.columns().size()).filter(this::isWanted).toArray();
    RowStream rows = session.stream(query(session, groups, wanted));
    Tuple tuple = new Tuple();
    long left = budget;
    int next = 0;
    for (ByteSlice row; left >= 0 && (row = rows.next()) != null; left -= row.length()) {
      tuple.readRow(row, wanted.length + 1);
      int found = Integer.parseInt(requireNonNull(tuple.text(0)));
      markGone(groups.subList(next, found));
      fill(groups.get(found), wanted, tuple);
      next = found + 1;
    }
    if (left >= 0) {
      markGone(groups.subList(next, groups.size()));
    }
    return left;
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

  private String query(PostgresSession session, List<List<IncompleteRow>> groups, int[] wanted) {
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
        .formatted(values, rows, names, evaluates ? "" : join(session));
  }

  /** A row that has since left the publication's row filter counts as gone. */
  private String join(PostgresSession session) {
    PublishedTable table = captured.table();
    boolean filtered = table.parts().stream().anyMatch(part -> part.filter() != null);
    KeyRangeQuery rows =
        filtered ? KeyRangeQuery.of(session, table, List.of()) : KeyRangeQuery.unfiltered(table);
    return "JOIN (%s) t USING (%s)"
        .formatted(
            rows.select(
                PostgresSql.names(captured.columns().stream().map(Attribute::name).toList())),
            PostgresSql.names(table.key()));
  }
}
