package io.walhouse.source.catalog;

import static java.util.Objects.requireNonNull;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.TableName;
import io.walhouse.source.postgres.PostgresSession;
import io.walhouse.source.postgres.PostgresSql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds what keeps the user from reading tables, each with the statement that fixes it. */
public final class TableAccess {
  private static final String QUERY =
      """
      SELECT c.oid, nspname, relname, has_schema_privilege(relnamespace, 'USAGE'), row_security_active(c.oid),
        ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
          AND NOT attisdropped AND NOT has_column_privilege(c.oid, attnum, 'SELECT')), current_user,
        ARRAY(SELECT nspname::text FROM pg_namespace n WHERE NOT has_schema_privilege(n.oid, 'USAGE') AND n.oid IN (%s))
      FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace WHERE c.oid = ANY (%s) ORDER BY 2, 3
      """;

  private TableAccess() {}

  /** {@code tables} says for each OID which columns are read. */
  public static List<ActionableException> problems(
      PostgresSession session, Map<Long, Predicate<String>> tables) {
    Set<String> schemas = new HashSet<>();
    return session
        .list(
            QUERY.formatted(KeyOperators.schemas("c.oid"), PostgresSql.oids(tables.keySet())),
            row -> problems(row, requireNonNull(tables.get(row.getLong(1))), schemas))
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  private static List<ActionableException> problems(
      ResultSet row, Predicate<String> reads, Set<String> reportedSchemas) throws SQLException {
    TableName table = new TableName(row.getString(2), row.getString(3));
    String user = PostgresSql.name(row.getString(7));
    List<ActionableException> problems = new ArrayList<>();
    List<String> denied = new ArrayList<>(List.of((String[]) row.getArray(8).getArray()));
    if (!row.getBoolean(4)) {
      denied.add(0, table.schema());
    }
    for (String schema : denied) {
      if (reportedSchemas.add(schema)) {
        problems.add(
            ActionableException.fixedInPostgres(
                "The user may not use schema "
                    + schema
                    + (schema.equals(table.schema())
                        ? "."
                        : ", which has the type of the key of " + table + "."),
                "Run:",
                "GRANT USAGE ON SCHEMA " + PostgresSql.name(schema) + " TO " + user));
      }
    }
    if (Stream.of((String[]) row.getArray(6).getArray()).anyMatch(reads)) {
      problems.add(
          ActionableException.fixedInPostgres(
              "The user has no permission to read table " + table + ".",
              "Run:",
              "GRANT SELECT ON " + PostgresSql.name(table) + " TO " + user));
    }
    if (row.getBoolean(5)) {
      problems.add(
          ActionableException.fixedInPostgres(
              "Table " + table + " has row-level security, which would hide rows from a backfill.",
              "Run:",
              "ALTER ROLE " + user + " BYPASSRLS"));
    }
    return problems;
  }
}
