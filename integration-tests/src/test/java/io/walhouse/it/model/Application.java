package io.walhouse.it.model;

import io.walhouse.testkit.PostgresDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** What Postgres' users do: transactions and migrations. */
final class Application {
  /** Only ever inserted into and never copied again, so nothing later hides a lost row. */
  static final String JOURNAL = "journal";

  /** Outages, and what concurrent transactions do to one another. */
  private static final Set<String> EXPECTED_CLASSES = Set.of("08", "23", "40", "57");

  private static final int MAX_TABLES = 7;
  private static final int MAX_ADDED_COLUMNS = 3;

  private final PostgresDatabase postgres;
  private final Counts counts;
  private final List<Table> tables = new CopyOnWriteArrayList<>(Table.EVENTFUL);
  private final Queue<Connection> idle = new ConcurrentLinkedQueue<>();

  Application(PostgresDatabase postgres, Counts counts) {
    this.postgres = postgres;
    this.counts = counts;
    postgres.execute("CREATE TABLE " + JOURNAL + " (id bigserial PRIMARY KEY, n int)");
    written().forEach(table -> postgres.execute(table.create()));
  }

  List<String> eventfulTables() {
    return tables.stream().map(Table::name).toList();
  }

  List<String> allTables() {
    return Stream.concat(Stream.of(JOURNAL), written().stream().map(Table::name)).toList();
  }

  private List<Table> written() {
    return Stream.concat(Table.STEADY.stream(), tables.stream()).toList();
  }

  void transact(Random random) {
    List<String> statements = new ArrayList<>(List.of("BEGIN"));
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      String write = Actors.pick(random, written()).write(random);
      statements.add(
          switch (random.nextInt(12)) {
            case 0 -> "SAVEPOINT s; " + write + "; ROLLBACK TO s";
            // Others begin later and commit sooner.
            case 1 -> write + "; SELECT pg_sleep(0.1)";
            default -> write;
          });
    }
    if (random.nextInt(300) == 0) {
      Table table = Actors.pick(random, tables);
      statements.addAll(List.of("TRUNCATE " + table.name(), table.write(random)));
      counts.add("truncations tried");
    }
    statements.add("INSERT INTO " + JOURNAL + " (n) VALUES (" + random.nextInt() + ")");
    boolean commits = random.nextInt(10) > 0;
    statements.add(commits ? "COMMIT" : "ROLLBACK");
    counts.add(run(String.join(";\n", statements)) && commits ? "commits" : "rollbacks");
  }

  /** For one thread only. */
  void migrate(Random random) {
    if (random.nextInt(20) == 0 && tables.size() < MAX_TABLES) {
      Table table = Table.plain("later_" + tables.size());
      // The commit of an earlier attempt may have gone unanswered.
      if (run("DROP TABLE IF EXISTS " + table.name() + "; " + table.create())) {
        tables.add(table);
        counts.add("migrations");
      }
    } else if (run(migration(random))) {
      counts.add("migrations");
    }
  }

  private String migration(Random random) {
    String table = Actors.pick(random, tables).name();
    String column = "x" + random.nextInt(MAX_ADDED_COLUMNS);
    String other = "x" + random.nextInt(MAX_ADDED_COLUMNS);
    String alter = "ALTER TABLE " + table + " ";
    String add = alter + "ADD " + column;
    String retype = alter + "ALTER %1$s DROP DEFAULT, ALTER %1$s TYPE ".formatted(column);
    String detach = "ALTER TABLE events DETACH PARTITION events_high; ";
    String attach =
        "ALTER TABLE events ATTACH PARTITION events_high FOR VALUES FROM (200) TO (MAXVALUE)";
    return switch (random.nextInt(12)) {
      case 0 -> unlessRefused(add + " int");
      case 1 -> unlessRefused(add + " int NOT NULL DEFAULT " + random.nextInt(100));
      case 2, 3 -> unlessRefused(add + " int DEFAULT (random() * 1000)::int");
      case 4 -> unlessRefused(alter + "DROP " + column);
      case 5 -> unlessRefused(alter + "DROP " + column + "; " + add + " text");
      case 6 -> unlessRefused(alter + "RENAME " + column + " TO " + other);
      case 7 -> unlessRefused(retype + "bigint USING " + column + "::bigint + 1");
      case 8 -> unlessRefused(retype + "text");
      case 9 -> "VACUUM FULL " + table;
      case 10 -> "TRUNCATE events_low";
      default -> detach + "UPDATE events_high SET n = n + 1; " + attach;
    };
  }

  /** Asking Postgres spares the model a copy of the catalog, which a crash could outdate. */
  private static String unlessRefused(String ddl) {
    return "DO $$ BEGIN %s; EXCEPTION WHEN duplicate_column OR undefined_column OR not_null_violation THEN END $$"
        .formatted(ddl);
  }

  private boolean run(String sql) {
    Connection connection = idle.poll();
    try {
      if (connection == null) {
        connection = postgres.tryConnect();
      }
      execute(connection, sql);
      return true;
    } catch (SQLException e) {
      if (!EXPECTED_CLASSES.contains(e.getSQLState().substring(0, 2))) {
        throw new IllegalStateException(sql, e);
      }
      rollBack(connection);
      return false;
    }
  }

  private void rollBack(Connection connection) {
    try {
      if (connection != null) {
        execute(connection, "ROLLBACK");
      }
    } catch (SQLException broken) {
      // It does not return to the pool.
    }
  }

  private void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
    idle.add(connection);
  }
}
