package io.walhouse.source.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.Slice;
import io.walhouse.source.catalog.Attribute;
import io.walhouse.source.catalog.Table;
import io.walhouse.source.catalog.TableReader;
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
 * Fills the {@link Gaps} of one table with one query: it reads rows again by their keys, or has
 * Postgres evaluate their generating expressions. A row that is read may be newer than its change,
 * but then a later change carries it anyway.
 */
final class Lookup {
  private final Capture capture;
  private final boolean evaluates;
  private final List<Gap> gaps;

  Lookup(Gap.Subject subject, List<Gap> gaps) {
    capture = subject.capture();
    evaluates = subject.evaluates();
    this.gaps = gaps;
  }

  /**
   * Settles gaps in order until {@code budget} bytes are read, and returns what is left of it.
   * Below zero, the query was cut short.
   */
  long run(TableReader reader, long budget) {
    if (capture.isDropped()) {
      markGone(List.of(gaps));
      return budget;
    }
    return reader.read(
        capture.table(),
        session -> {
          long left = run(session, budget);
          if (left < 0) {
            reader.cut();
          }
          return left;
        });
  }

  private long run(Session session, long budget) {
    Map<List<String>, List<Gap>> byInputs = new LinkedHashMap<>();
    gaps.forEach(gap -> byInputs.computeIfAbsent(gap.inputs, inputs -> new ArrayList<>()).add(gap));
    List<List<Gap>> groups = List.copyOf(byInputs.values());
    int[] wanted = IntStream.range(0, capture.columns().size()).filter(this::isWanted).toArray();
    RowStream rows = session.stream(query(session, groups, wanted));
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
    }
    return left;
  }

  private boolean isWanted(int column) {
    return evaluates
        ? gaps.stream().anyMatch(gap -> gap.row[column] == Gap.MISSING)
        : !capture.table().key().contains(capture.columns().get(column).name());
  }

  private static void markGone(List<List<Gap>> groups) {
    groups.forEach(group -> group.forEach(gap -> gap.outcome = Gap.Outcome.GONE));
  }

  private void fill(List<Gap> group, int[] wanted, Tuple tuple) {
    for (int i = 0; i < wanted.length; i++) {
      int column = wanted[i];
      Object value = capture.decode(column, tuple, i + 1);
      for (Gap gap : group) {
        // A large value that the WAL had is not held twice.
        if (evaluates ? gap.row[column] == Gap.MISSING : !Objects.equals(gap.row[column], value)) {
          gap.row[column] = value;
        }
        @Nullable Object[] logged = gap.change.logged();
        if (!evaluates && logged != null && logged[column] == Gap.TODAYS) {
          logged[column] = value;
        }
      }
    }
    group.forEach(gap -> gap.outcome = Gap.Outcome.FILLED);
  }

  private String query(Session session, List<List<Gap>> groups, int[] wanted) {
    StringJoiner rows = new StringJoiner(",");
    for (int n = 0; n < groups.size(); n++) {
      StringJoiner row = new StringJoiner(",", "(", ")").add(String.valueOf(n));
      groups.get(n).get(0).inputs.forEach(row::add);
      rows.add(row.toString());
    }
    List<Attribute> inputs = evaluates ? capture.operands() : capture.keyColumns();
    String names = inputs.stream().map(column -> ", " + Sql.name(column.name())).collect(joining());
    String values =
        Arrays.stream(wanted)
            .mapToObj(capture.columns()::get)
            .map(
                column ->
                    evaluates
                        ? ", (" + column.expression() + ")" + column.cast()
                        : ", t." + Sql.name(column.name()))
            .collect(joining());
    // No column can be called ctid, so the name is free.
    return "SELECT v.ctid%s FROM (VALUES %s) v(ctid%s) %s ORDER BY 1"
        .formatted(values, rows, names, evaluates ? "" : join(session));
  }

  /** A row that has since left the publication's row filter counts as gone. */
  private String join(Session session) {
    Table table = capture.table();
    boolean filtered = table.parts().stream().anyMatch(part -> part.filter() != null);
    return "JOIN (SELECT %s FROM %s WHERE %s) t USING (%s)"
        .formatted(
            Sql.names(capture.columns().stream().map(Attribute::name).toList()),
            table.from(),
            filtered ? table.published(session, List.of()) : "true",
            Sql.names(table.key()));
  }
}
