package io.walhouse.testkit;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A database of one test. Values are the server's own text, and NULL is null. */
public interface Database extends AutoCloseable {
  String name();

  /** Runs the statements in order, each committed by itself. */
  void execute(String... statements);

  List<List<String>> query(String sql);

  /** The only value of the only row. */
  default @Nullable String value(String sql) {
    List<List<String>> rows = query(sql);
    if (rows.size() != 1 || rows.get(0).size() != 1) {
      throw new IllegalStateException(sql + " gave " + rows + ", not one value");
    }
    return rows.get(0).get(0);
  }

  /** The only value of the only row, as a number. */
  default long number(String sql) {
    return Long.parseLong(String.valueOf(value(sql)));
  }

  /** Drops the database, unless its server is down. */
  @Override
  void close();
}
