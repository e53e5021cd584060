package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.walhouse.contract.ByteSlice;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import io.walhouse.source.postgres.RowStream;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * A query for a table's published rows, which can be narrowed to a range or a list of keys.
 * Backfills and {@code verify} both read through it, inside a transaction of a {@link TableReader}.
 * A key is given as the text of its values.
 */
public final class KeyRangeQuery {
  private final PublishedTable table;
  private final String condition;

  /** The order of the keys. */
  public enum Order {
    ASC,
    DESC
  }

  private KeyRangeQuery(PublishedTable table, String condition) {
    this.table = table;
    this.condition = condition;
  }

  /** The rows of some partitions or, if none is named, of the whole table. */
  public static KeyRangeQuery of(PostgresSession session, PublishedTable table, List<Long> parts) {
    return new KeyRangeQuery(table, published(session, table, parts));
  }

  /** All rows of the table, published or not. */
  public static KeyRangeQuery unfiltered(PublishedTable table) {
    return new KeyRangeQuery(table, "true");
  }

  /** Keeps stale statistics from making each range of this transaction scan the whole table. */
  public static void preferIndex(PostgresSession session) {
    session.execute("SET LOCAL enable_seqscan = off");
  }

  public KeyRangeQuery where(String sql) {
    return new KeyRangeQuery(table, condition + " AND " + sql);
  }

  /** The rows whose key compares so with a bound. An empty bound is an open end. */
  public KeyRangeQuery whereKey(String operator, List<String> bound) {
    return bound.isEmpty()
        ? this
        : where(
            "(" + PostgresSql.names(table.key()) + ") " + operator + " " + table.keyLiteral(bound));
  }

  public KeyRangeQuery whereKeyIn(List<List<String>> keys) {
    return where(table.hasKeyIn(keys));
  }

  /** The query from {@code FROM} on. */
  public String from() {
    return " FROM " + table.from() + " WHERE " + condition;
  }

  /** {@code columns} is a select list. */
  public String select(String columns) {
    return "SELECT " + columns + from();
  }

  /** Selects the rows with the lowest keys, in their order. */
  public String selectFirst(String columns, long limit) {
    return select(columns) + orderBy(Order.ASC) + " LIMIT " + limit;
  }

  /** The key at this offset in the order. Empty if there are not that many rows. */
  public List<String> keyAfter(PostgresSession session, long skipped, Order order) {
    return session.texts(
        select(PostgresSql.names(table.key()))
            + orderBy(order)
            + " OFFSET "
            + skipped
            + " LIMIT 1");
  }

  /** Hands on each row of a query as Postgres sent it, and returns their number. */
  public static long read(PostgresSession session, String select, Consumer<ByteSlice> rows) {
    RowStream stream = session.stream(select);
    long count = 0;
    for (ByteSlice row; (row = stream.next()) != null; count++) {
      rows.accept(row);
    }
    return count;
  }

  private String orderBy(Order order) {
    return table.key().stream()
        .map(name -> PostgresSql.name(name) + " " + order)
        .collect(joining(", ", " ORDER BY ", ""));
  }

  /**
   * The condition for rows that the stream would carry, in some partitions or, if none is named, in
   * all.
   */
  private static String published(PostgresSession session, PublishedTable table, List<Long> named) {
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
    StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("false");
    for (PublishedTable.Part part : wanted) {
      String bounds =
          table.inherited()
              ? "tableoid = " + part.oid() + "::oid"
              : session.text(
                  "SELECT coalesce(pg_get_partition_constraintdef(" + part.oid() + "), 'true')");
      any.add("(" + bounds + ") AND (" + requireNonNullElse(part.filter(), "true") + ")");
    }
    return any.toString();
  }
}
