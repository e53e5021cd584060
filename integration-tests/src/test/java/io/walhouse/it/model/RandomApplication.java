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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** What Postgres' users do: transactions and migrations. */
final class RandomApplication {
  /** Only ever inserted into and never copied again, so nothing later hides a lost row. */
  static final String JOURNAL = "journal";

  /** Outages, and what concurrent transactions do to one another. */
  private static final Set<String> EXPECTED_CLASSES = Set.of("08", "23", "40", "57");

  private static final int MAX_TABLES = 7;
  private static final int MAX_ADDED_COLUMNS = 3;

  final PostgresDatabase postgres;
  private final EventLog events;
  private final List<ModelTable> tables;
  private final List<ModelTable> unaltered;
  private final Set<String> truncated = ConcurrentHashMap.newKeySet();
  private final Queue<Connection> idle = new ConcurrentLinkedQueue<>();
  private final boolean hasJournal;

  private RandomApplication(
      PostgresDatabase postgres,
      EventLog events,
      List<ModelTable> migrated,
      List<ModelTable> unaltered,
      boolean hasJournal) {
    this.postgres = postgres;
    this.events = events;
    this.tables = new CopyOnWriteArrayList<>(migrated);
    this.unaltered = new CopyOnWriteArrayList<>(unaltered);
    this.hasJournal = hasJournal;
    postgres.execute("CREATE SEQUENCE tags");
    written().forEach(table -> postgres.execute(table.create()));
  }

  /** It has no mapper, and tables of every kind. */
  static RandomApplication first(PostgresDatabase postgres, EventLog events) {
    postgres.execute("CREATE TABLE " + JOURNAL + " (id bigserial PRIMARY KEY, n int)");
    return new RandomApplication(
        postgres,
        events,
        ModelTable.EVENTFUL,
        Stream.concat(ModelTable.STEADY.stream(), ModelTable.SHARED.stream()).toList(),
        true);
  }

  /** It has the shared tables, and is not migrated. */
  static RandomApplication second(PostgresDatabase postgres, EventLog events) {
    return new RandomApplication(postgres, events, List.of(), ModelTable.SHARED, false);
  }

  /** Writes to a further table that exists. */
  void alsoWrite(ModelTable table) {
    unaltered.add(table);
  }

  /** Those that may be copied again. */
  List<String> eventfulTables() {
    return written().stream()
        .filter(table -> !ModelTable.STEADY.contains(table))
        .map(ModelTable::name)
        .toList();
  }

  List<ModelTable> written() {
    return Stream.concat(unaltered.stream(), tables.stream()).toList();
  }

  /** The tables that a reader may find empty for a moment. */
  Set<String> truncated() {
    return truncated;
  }

  void transact(Random random) {
    List<String> statements = new ArrayList<>(List.of("BEGIN"));
    for (int left = 1 + random.nextInt(4); left > 0; left--) {
      String write = WorkloadThreads.pick(random, written()).write(random);
      statements.add(
          switch (random.nextInt(12)) {
            case 0 -> "SAVEPOINT s; " + write + "; ROLLBACK TO s";
            // Others begin later and commit sooner.
            case 1 -> write + "; SELECT pg_sleep(0.1)";
            default -> write;
          });
    }
    if (random.nextInt(200) == 0) {
      ModelTable table =
          WorkloadThreads.pick(
              random, Stream.concat(tables.stream(), ModelTable.SHARED.stream()).toList());
      statements.addAll(List.of(truncate(table, table.name()), table.write(random)));
    }
    if (hasJournal) {
      statements.add("INSERT INTO " + JOURNAL + " (n) VALUES (" + random.nextInt() + ")");
    }
    boolean commits = random.nextInt(10) > 0;
    statements.add(commits ? "COMMIT" : "ROLLBACK");
    events.count(run(String.join(";\n", statements)) && commits ? "commits" : "rollbacks");
  }

  private String truncate(ModelTable table, String part) {
    truncated.add(table.name());
    events.note("truncations tried", postgres.name(), part);
    return "TRUNCATE " + part + "; " + table.anchors();
  }

  /** For one thread only. */
  void migrate(Random random) {
    if (random.nextInt(20) == 0 && tables.size() < MAX_TABLES) {
      ModelTable table = ModelTable.plain("later_" + tables.size());
      // The commit of an earlier attempt may have gone unanswered.
      if (run("DROP TABLE IF EXISTS " + table.name() + "; " + table.create())) {
        tables.add(table);
        events.note("migrations", "CREATE TABLE", table.name());
      }
    } else {
      String ddl = migration(random);
      if (run(ddl)) {
        events.note("migrations", ddl);
      }
    }
  }

  /** No added column ever holds 0 or an empty text, and {@code y} never NULL. */
  private String migration(Random random) {
    String table = WorkloadThreads.pick(random, tables).name();
    String column = "x" + random.nextInt(MAX_ADDED_COLUMNS);
    String other = "x" + random.nextInt(MAX_ADDED_COLUMNS);
    String alter = "ALTER TABLE " + table + " ";
    String add = alter + "ADD " + column;
    String retype = alter + "ALTER %1$s DROP DEFAULT, ALTER %1$s TYPE ".formatted(column);
    String detach = "ALTER TABLE events DETACH PARTITION events_high; ";
    String attach =
        "ALTER TABLE events ATTACH PARTITION events_high FOR VALUES FROM (200) TO (MAXVALUE)";
    return switch (random.nextInt(16)) {
      case 0 -> unlessRefused(add + " int");
      case 1 -> unlessRefused(add + " int NOT NULL DEFAULT " + random.nextInt(1, 100));
      case 2, 3 -> unlessRefused(add + " int DEFAULT 1 + (random() * 1000)::int");
      case 4 -> unlessRefused(alter + "DROP " + column);
      case 5 -> unlessRefused(alter + "DROP " + column + "; " + add + " text");
      case 6 -> unlessRefused(alter + "RENAME " + column + " TO " + other);
      case 7 -> unlessRefused(retype + "bigint USING " + column + "::bigint + 1");
      case 8 -> unlessRefused(retype + "text");
      case 9 -> "VACUUM FULL " + table;
      case 10 -> truncate(ModelTable.EVENTS, "events_low");
      case 11 -> unlessRefused(alter + "ADD y int NOT NULL DEFAULT " + random.nextInt(1, 100));
      case 12 -> unlessRefused(alter + "ADD y int NOT NULL DEFAULT 1 + (random() * 1000)::int");
      case 13 -> unlessRefused(alter + "ALTER y TYPE numeric");
      case 14 -> unlessRefused(alter + "DROP y");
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
