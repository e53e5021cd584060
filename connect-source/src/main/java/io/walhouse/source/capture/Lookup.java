package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Slice;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.postgres.RowStream;
import io.walhouse.source.postgres.Session;
import io.walhouse.source.postgres.Sql;
import io.walhouse.source.value.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Fills in the values that the WAL lacks, with one query for the rows of one table.
 *
 * <p>A new row with a key is read again. The value may be newer than the change, but then a later
 * change carries it anyway. An old row, or one without a key, can lack only generated columns, and
 * their expressions are evaluated over the row.
 */
final class Lookup {
  private final Capture capture;
  private final boolean evaluates;
  private final List<Gap> gaps;

  /** What the gaps of one query have in common. */
  record Subject(Capture capture, boolean evaluates) {}

  /** A row with missing values, and the place of its record in the outbox. */
  static final class Gap {
    final int index;
    final Subject subject;
    final @Nullable Object[] row;
    final List<@Nullable String> inputs;
    Outcome outcome = Outcome.OPEN;

    Gap(int index, Subject subject, @Nullable Object[] row, List<@Nullable String> inputs) {
      this.index = index;
      this.subject = subject;
      this.row = row;
      this.inputs = inputs;
    }
  }

  enum Outcome {
    OPEN,
    FILLED,
    /** The row no longer exists, and a later change says so. */
    GONE
  }

  Lookup(Subject subject, List<Gap> gaps) {
    capture = subject.capture();
    evaluates = subject.evaluates();
    this.gaps = gaps;
  }

  /** The columns that the generated ones may be made of. */
  static List<Attribute> operands(Capture capture) {
    String expressions =
        capture.columns().stream()
            .map(Attribute::expression)
            .filter(Objects::nonNull)
            .collect(joining(" "));
    return capture.table().attributes().stream()
        .filter(
            column ->
                !column.isGenerated() && expressions.contains(column.name().replace("\"", "\"\"")))
        .toList();
  }

  /**
   * Settles gaps in order until {@code budget} bytes are read, and returns what is left of it.
   * Below zero, the query was cut short and the session must be closed.
   */
  long run(Session session, long budget) {
    if (capture.isDropped()) {
      markGone(List.of(gaps));
      return budget;
    }
    Map<List<@Nullable String>, List<Gap>> byInputs = new LinkedHashMap<>();
    gaps.forEach(gap -> byInputs.computeIfAbsent(gap.inputs, inputs -> new ArrayList<>()).add(gap));
    List<List<Gap>> groups = List.copyOf(byInputs.values());
    int[] wanted =
        IntStream.range(0, capture.columns().size())
            .filter(column -> gaps.stream().anyMatch(gap -> gap.row[column] == Projection.MISSING))
            .toArray();
    session.execute("BEGIN");
    capture.table().lock(session);
    RowStream rows = session.stream(query(groups, wanted));
    Tuple tuple = new Tuple();
    long left = budget;
    int next = 0;
    for (Slice row; left >= 0 && (row = rows.next()) != null; left -= row.length()) {
      tuple.readRow(row, wanted.length + 1);
      int found = Integer.parseInt(requireNonNull(tuple.text(0)));
      markGone(groups.subList(next, found));
      fill(groups.get(found), wanted, tuple);
      next = found + 1;
    }
    if (left >= 0) {
      markGone(groups.subList(next, groups.size()));
      session.execute("COMMIT");
    }
    return left;
  }

  private static void markGone(List<List<Gap>> groups) {
    groups.forEach(group -> group.forEach(gap -> gap.outcome = Outcome.GONE));
  }

  private void fill(List<Gap> group, int[] wanted, Tuple tuple) {
    for (int i = 0; i < wanted.length; i++) {
      Object value = capture.decode(wanted[i], tuple, i + 1);
      for (Gap gap : group) {
        if (gap.row[wanted[i]] == Projection.MISSING) {
          gap.row[wanted[i]] = value;
        }
      }
    }
    group.forEach(gap -> gap.outcome = Outcome.FILLED);
  }

  private String query(List<List<Gap>> groups, int[] wanted) {
    List<Attribute> inputs = evaluates ? operands(capture) : capture.keyColumns();
    StringJoiner rows = new StringJoiner(",");
    for (int n = 0; n < groups.size(); n++) {
      StringJoiner row = new StringJoiner(",", "(", ")").add(String.valueOf(n));
      for (int i = 0; i < inputs.size(); i++) {
        row.add(inputs.get(i).literal(groups.get(n).get(0).inputs.get(i)));
      }
      rows.add(row.toString());
    }
    String names = inputs.stream().map(column -> ", " + Sql.name(column.name())).collect(joining());
    String values =
        Arrays.stream(wanted)
            .mapToObj(capture.columns()::get)
            .map(
                column ->
                    evaluates
                        ? "(" + column.expression() + ")" + column.cast()
                        : "t." + Sql.name(column.name()))
            .collect(joining(", "));
    String join =
        evaluates
            ? ""
            : "JOIN "
                + capture.table().from()
                + " t USING ("
                + Sql.names(capture.table().key())
                + ")";
    // No column can be called ctid, so the name is free.
    return "SELECT v.ctid, %s FROM (VALUES %s) v(ctid%s) %s ORDER BY 1"
        .formatted(values, rows, names, join);
  }
}
