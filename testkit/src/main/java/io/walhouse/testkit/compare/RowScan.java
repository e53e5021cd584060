package io.walhouse.testkit.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseText;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.Unchecked;
import java.io.BufferedReader;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.postgresql.jdbc.PgResultSet;

/** Streams the results of both queries, with the same column order and spelling of values. */
record RowScan(
    PostgresDatabase postgres,
    String postgresSql,
    ClickHouseDatabase clickHouse,
    String clickHouseSql) {
  private static final String SESSION =
      "SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = UTC;"
          + " SET extra_float_digits = 3; SET bytea_output = hex; SET lc_monetary = 'C'";

  private static final String EXACT = "__exact";

  /** The names of the columns on each side. */
  record Columns(List<String> postgres, List<String> clickHouse) {
    boolean match() {
      return postgres.stream()
          .sorted()
          .toList()
          .equals(clickHouse.stream().filter(name -> !isExactText(name)).sorted().toList());
    }

    private boolean isExactText(String name) {
      return !postgres.contains(name)
          && postgres.stream().anyMatch(other -> name.equals(other + EXACT));
    }

    /** The place in ClickHouse's rows of the exact text of a column's near values, or -1. */
    int exactTextOf(String name) {
      return isExactText(name + EXACT) ? clickHouse.indexOf(name + EXACT) : -1;
    }
  }

  /** Reads no rows unless the columns match. */
  Columns run(Consumer<List<String>> postgresRows, Consumer<List<String>> clickHouseRows) {
    return Unchecked.get(
        () -> {
          try (Connection connection = postgres.connect();
              Statement statement = connection.createStatement()) {
            statement.execute(SESSION);
            // The driver streams only inside a transaction.
            connection.setAutoCommit(false);
            statement.setFetchSize(1_000);
            try (ResultSet result = statement.executeQuery(postgresSql);
                BufferedReader lines = clickHouse.stream(clickHouseSql)) {
              var names = new Columns(names(result), header(lines));
              if (names.match()) {
                List<ComparedColumn> columns = pair(names, result, header(lines));
                // ClickHouse is read first, because it disconnects a client that is slow to read.
                read(lines, names.clickHouse().size(), columns, clickHouseRows);
                read(result, columns, postgresRows);
              }
              return names;
            }
          }
        });
  }

  private static List<String> names(ResultSet result) throws SQLException {
    var names = new ArrayList<String>();
    for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
      names.add(result.getMetaData().getColumnLabel(column));
    }
    return names;
  }

  private static List<String> header(BufferedReader lines) throws IOException {
    return ClickHouseText.fields(new String(lines.readLine().getBytes(ISO_8859_1), UTF_8));
  }

  private static List<ComparedColumn> pair(
      Columns names, ResultSet result, List<String> clickHouseTypes) throws SQLException {
    var columns = new ArrayList<ComparedColumn>();
    for (String name : names.postgres()) {
      int typeOid = result.unwrap(PgResultSet.class).getColumnOID(columns.size() + 1);
      int index = names.clickHouse().indexOf(name);
      columns.add(
          ComparedColumn.of(
              result.getStatement().getConnection(),
              typeOid,
              clickHouseTypes.get(index),
              index,
              names.exactTextOf(name)));
    }
    return columns;
  }

  private static void read(
      BufferedReader lines, int width, List<ComparedColumn> columns, Consumer<List<String>> rows)
      throws IOException {
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      String[] fields = ClickHouseText.split(line);
      if (fields.length != width) {
        throw new IOException("ClickHouse broke off its answer: " + line);
      }
      var row = new ArrayList<String>(columns.size());
      columns.forEach(column -> row.add(column.read(fields)));
      rows.accept(row);
    }
  }

  private static void read(
      ResultSet result, List<ComparedColumn> columns, Consumer<List<String>> rows)
      throws SQLException {
    while (result.next()) {
      var row = new ArrayList<String>(columns.size());
      for (ComparedColumn column : columns) {
        row.add(column.read(result, row.size() + 1));
      }
      rows.accept(row);
    }
  }
}
