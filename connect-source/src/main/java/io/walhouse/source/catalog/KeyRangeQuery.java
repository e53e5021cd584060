package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.source.postgres.PostgresSql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * A query for a table's published rows, which can be narrowed to a range or a list of keys.
 * Backfills and {@code verify} both read through it, with a {@link TableReader}. A key is given as
 * the text of its values, and an empty key is an open end.
 *
 * <p>Before release 18, an index scan may start or stop only at the first column of a comparison
 * such as {@code (tenant, id) < (7, 500)}, and so read all of that tenant. So a range is split into
 * pieces that compare single columns, here {@code tenant = 7 AND id < 500} and {@code tenant < 7}.
 */
public final class KeyRangeQuery {
  private final PublishedTable table;
  private final String condition;
  private final Bound lower;
  private final Bound upper;

  /** The order of the keys. */
  public enum Order {
    ASC,
    DESC
  }

  /** {@code operator} is that between a row's key and {@code key}. */
  private record Bound(String operator, List<String> key) {
    static final Bound OPEN = new Bound("", List.of());
  }

  private KeyRangeQuery(PublishedTable table, String condition, Bound lower, Bound upper) {
    this.table = table;
    this.condition = condition;
    this.lower = lower;
    this.upper = upper;
  }

  /** The rows of some partitions or, if none is named, of the whole table. */
  public static KeyRangeQuery of(TableReader reader, PublishedTable table, List<Long> parts) {
    return new KeyRangeQuery(table, published(reader, table, parts), Bound.OPEN, Bound.OPEN);
  }

  /** All rows of the table, published or not. */
  public static KeyRangeQuery unfiltered(PublishedTable table) {
    return new KeyRangeQuery(table, "true", Bound.OPEN, Bound.OPEN);
  }

  public KeyRangeQuery where(String sql) {
    return new KeyRangeQuery(table, condition + " AND " + sql, lower, upper);
  }

  public KeyRangeQuery whereKeyIn(List<List<String>> keys) {
    return where(table.hasKeyIn(keys));
  }

  public KeyRangeQuery below(List<String> key) {
    return new KeyRangeQuery(table, condition, lower, new Bound("<", key));
  }

  public KeyRangeQuery above(List<String> key) {
    return new KeyRangeQuery(table, condition, new Bound(">", key), upper);
  }

  public KeyRangeQuery atOrAbove(List<String> key) {
    return new KeyRangeQuery(table, condition, new Bound(">=", key), upper);
  }

  /** {@code columns} is a select list. */
  public String select(String columns) {
    return pieces(Order.ASC).map(piece -> select(columns, piece)).collect(joining(" UNION ALL "));
  }

  private String select(String columns, String piece) {
    return "SELECT " + columns + " FROM " + table.from() + " WHERE " + condition + " AND " + piece;
  }

  /** Selects the rows in the order of their places on disk. */
  public String selectByPlace(String columns) {
    return select(columns, pieces(Order.ASC).collect(joining(" OR ", "(", ")")))
        + " ORDER BY tableoid, ctid";
  }

  /** Selects the rows with the lowest keys, in their order. */
  public String selectFirst(String columns, long limit) {
    return selectInOrder(columns, Order.ASC, 0, limit);
  }

  /** Selects the key at this offset in the order. */
  public String selectKeyAfter(long skipped, Order order) {
    return selectInOrder(PostgresSql.names(table.key()), order, skipped, 1);
  }

  /** Without parallel workers, Postgres runs the pieces one after the other. */
  private String selectInOrder(String columns, Order order, long skipped, long limit) {
    String orderBy =
        table.key().stream()
            .map(name -> PostgresSql.name(name) + " " + order)
            .collect(joining(", ", " ORDER BY ", " LIMIT " + (skipped + limit)));
    return pieces(order)
        .map(piece -> "(" + select(columns, piece) + orderBy + ")")
        .collect(
            joining(
                " UNION ALL ",
                "SELECT * FROM (",
                ") pieces OFFSET " + skipped + " LIMIT " + limit));
  }

  /**
   * Conditions that no row meets twice, in the order of their keys. Texts that differ may be equal
   * values, so it is left to Postgres to see which combinations of the two bounds are empty.
   */
  private Stream<String> pieces(Order order) {
    int shared = 0;
    while (shared < Math.min(lower.key().size(), upper.key().size()) - 1
        && lower.key().get(shared).equals(upper.key().get(shared))) {
      shared++;
    }
    List<String> fromLower = steps(lower, shared);
    Collections.reverse(fromLower);
    List<String> toUpper = steps(upper, shared);
    List<String> pieces = new ArrayList<>();
    fromLower.forEach(one -> toUpper.forEach(other -> pieces.add(one + " AND " + other)));
    if (order == Order.DESC) {
      Collections.reverse(pieces);
    }
    return pieces.stream();
  }

  /**
   * One condition for each column from {@code first} on, in which a key can part from the bound.
   */
  private List<String> steps(Bound bound, int first) {
    if (bound.key().isEmpty()) {
      return new ArrayList<>(List.of("true"));
    }
    List<String> steps = new ArrayList<>();
    StringBuilder equal = new StringBuilder();
    for (int i = 0; i < table.key().size(); i++) {
      String name = PostgresSql.name(table.key().get(i));
      String value = table.keyColumn(i).literal(bound.key().get(i));
      String operator =
          i == table.key().size() - 1 ? bound.operator() : bound.operator().substring(0, 1);
      if (i >= first) {
        steps.add(equal + name + " " + operator + " " + value);
      }
      equal.append(name).append(" = ").append(value).append(" AND ");
    }
    return steps;
  }

  /**
   * The condition for rows that the stream would carry, in some partitions or, if none is named, in
   * all.
   */
  private static String published(TableReader reader, PublishedTable table, List<Long> named) {
    List<PublishedTable.Part> wanted =
        table.parts().stream()
            .filter(part -> named.isEmpty() || named.contains(part.oid()))
            .toList();
    if (table.complete()
        && !table.inherited()
        && wanted.size() == table.parts().size()
        && wanted.stream().map(PublishedTable.Part::filter).distinct().count() == 1) {
      return "(" + requireNonNullElse(wanted.get(0).filter(), "true") + ")";
    }
    List<String> bounds =
        bounds(reader, table, wanted.stream().map(PublishedTable.Part::oid).toList());
    StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("false");
    for (int i = 0; i < wanted.size(); i++) {
      any.add(
          "("
              + bounds.get(i)
              + ") AND ("
              + requireNonNullElse(wanted.get(i).filter(), "true")
              + ")");
    }
    return any.toString();
  }

  /** The condition for the rows of each part. */
  private static List<String> bounds(TableReader reader, PublishedTable table, List<Long> parts) {
    if (table.inherited()) {
      return parts.stream().map(part -> "tableoid = " + part + "::oid").toList();
    }
    List<String> bounds = new ArrayList<>();
    reader
        .reads()
        .add(
            table,
            "SELECT coalesce(pg_get_partition_constraintdef(unnest), 'true') FROM unnest("
                + PostgresSql.oids(parts)
                + ")",
            rows -> parts.forEach(part -> bounds.addAll(rows.nextTexts())))
        .run();
    return bounds;
  }
}
