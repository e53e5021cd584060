package io.walhouse.bench.workload;

import io.walhouse.testkit.PostgresDatabase;
import java.util.List;

/**
 * A table to measure with. The resource {@code <table>.sql} creates it with a bigint column {@code
 * id} that the loads count up from 1, and the functions {@code add_rows(first, last)}, {@code
 * change_row(id)} and {@code remove_row(id)}. It may create further tables.
 */
public record TableShape(String table) {
  /** The id of a backlog's last change. */
  public static final long SENTINEL = 1_000_000_000;

  public boolean exists() {
    return TableShape.class.getResource(table + ".sql") != null;
  }

  public void create(PostgresDatabase source) {
    source.execute(WorkloadFiles.text(table + ".sql"), WorkloadFiles.text("loads.sql"));
  }

  List<String> tables(PostgresDatabase source) {
    return source
        .query("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
        .stream()
        .map(row -> row.get(0))
        .toList();
  }

  /** The columns of the primary key, as SQL. */
  public String key(PostgresDatabase source) {
    String sql = "SELECT substring(pg_get_indexdef('%s_pkey'::regclass) FROM '\\((.*)\\)')";
    return String.valueOf(source.value(sql.formatted(table)));
  }

  public void addSentinel(PostgresDatabase source) {
    source.execute("SELECT add_rows(%d, %d)".formatted(SENTINEL, SENTINEL));
  }

  /** A condition on the sentinel's primary key, which makes it cheap to look for. */
  public String sentinel(PostgresDatabase source) {
    return String.valueOf(
        source.value(
            """
        SELECT string_agg(format('%%I = %%L', attname, to_jsonb(t) ->> attname), ' AND ')
        FROM %1$s t, pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
        WHERE t.id = %2$d AND indrelid = '%1$s'::regclass AND indisprimary"""
                .formatted(table, SENTINEL)));
  }
}
