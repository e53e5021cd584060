package io.walhouse.source.postgres;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Statements that take one round trip together, and whose rows are streamed. The server runs them
 * in order, and stops at the first error. After any exception, a transaction that they began may
 * still be open; after one from a reader, the session must be closed.
 */
public final class QueryBatch {
  private final StringJoiner sql = new StringJoiner(";\n");
  private final List<Predicate<RowStream>> readers = new ArrayList<>();

  /** Adds statements that return no rows. */
  public QueryBatch execute(String statements) {
    sql.add(statements);
    return this;
  }

  /** Adds one query. Rows that the reader leaves are passed over. */
  public QueryBatch query(String select, Consumer<RowStream> reader) {
    return require(
        select,
        rows -> {
          reader.accept(rows);
          return true;
        });
  }

  /** Adds one query that is run only for its effect. */
  public QueryBatch perform(String select) {
    return query(select, rows -> {});
  }

  /** Adds one query. Unless its result passes the test, the later readers are not called. */
  public QueryBatch require(String select, Predicate<RowStream> test) {
    sql.add(select);
    readers.add(test);
    return this;
  }

  /** Returns whether all readers were called. A batch without a query is not sent. */
  public boolean run(PostgresSession session) {
    if (readers.isEmpty()) {
      return true;
    }
    RowStream rows = session.stream(sql.toString(), readers.size());
    boolean wanted = true;
    for (Predicate<RowStream> reader : readers) {
      wanted = wanted && reader.test(rows);
      rows.skipResult();
    }
    return wanted;
  }
}
