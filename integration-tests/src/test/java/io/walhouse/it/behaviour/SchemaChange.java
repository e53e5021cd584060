package io.walhouse.it.behaviour;

import java.util.List;
import java.util.stream.Stream;

/**
 * Some DDL, for a table of its own whose first two columns are an integer key and a counter.
 *
 * @param metadata whether it must get by without a backfill
 * @param setup runs before the first start; like the steps, it has {@code @} for the table
 */
record SchemaChange(String table, boolean metadata, int since, String setup, List<String> steps) {
  private static final String FILL = "UPDATE @ SET c = n WHERE id % 2 = 0";
  private static final String KEYLESS =
      "ALTER TABLE @ DROP CONSTRAINT @_pkey, REPLICA IDENTITY FULL";
  private static final String ENUM =
      "CREATE TYPE @_e AS ENUM ('x', 'y'); ALTER TABLE @ ADD c @_e DEFAULT 'x'";
  private static final String GENERATED =
      "ALTER TABLE @ ADD c text GENERATED ALWAYS AS (a || '!') STORED";

  static List<SchemaChange> all(int postgres) {
    return Stream.of(
            metadata("add_column", "ALTER TABLE @ ADD c int", FILL),
            metadata("drop_column", "ALTER TABLE @ DROP a"),
            metadata(
                "rename_column",
                "ALTER TABLE @ RENAME a TO c",
                "ALTER TABLE @ RENAME c TO d",
                "ALTER TABLE @ RENAME big TO e"),
            metadata("rename_key", "ALTER TABLE @ RENAME id TO code"),
            metadata(
                "longer",
                "ALTER TABLE @ ALTER a TYPE varchar(50), ALTER b TYPE numeric(12,2), ALTER at TYPE timestamp(6)",
                "ALTER TABLE @ ALTER a TYPE text, ALTER b TYPE numeric",
                "UPDATE @ SET b = 1e20 + 0.001 WHERE n % 3 = 0"),
            metadata(
                "drop_not_null",
                "ALTER TABLE @ ALTER b DROP NOT NULL",
                "UPDATE @ SET b = NULL WHERE id % 2 = 0"),
            metadata(
                "set_not_null",
                "UPDATE @ SET a = NULL",
                "UPDATE @ SET a = 'set'",
                "ALTER TABLE @ ALTER a SET NOT NULL"),
            metadata(
                    "enum_label",
                    "ALTER TYPE @_e ADD VALUE 'w' BEFORE 'x'",
                    "UPDATE @ SET c = 'w' WHERE id % 2 = 0")
                .after(ENUM),
            metadata(
                "trimmings",
                "CREATE UNIQUE INDEX ON @ (id, a)",
                "ALTER TABLE @ ALTER a SET DEFAULT 'd', ADD CHECK (n >= 0)",
                "GRANT SELECT (a) ON @ TO PUBLIC; COMMENT ON TABLE @ IS 'x'"),
            metadata("full_identity", "ALTER TABLE @ REPLICA IDENTITY FULL"),
            metadata(
                    "vacuum",
                    "ALTER TABLE @ ALTER a SET STATISTICS 5",
                    "VACUUM FULL @",
                    "CLUSTER @ USING @_pkey")
                .after("ALTER TABLE @ ADD c int DEFAULT 1; ALTER TABLE @ ALTER c DROP DEFAULT")
                .since(11),
            metadata("vacuum_narrow", "VACUUM FULL @")
                .after(
                    "ALTER TABLE @ DROP a, DROP b, DROP big; CLUSTER @ USING @_pkey; ALTER TABLE @ ADD c int DEFAULT 1")
                .since(11),
            metadata("keyless_columns", "ALTER TABLE @ ADD c int", FILL, "ALTER TABLE @ DROP a")
                .after(KEYLESS),
            metadata("rename_operand", "ALTER TABLE @ RENAME a TO d").after(GENERATED).since(12),
            rows(
                "constant_default",
                "ALTER TABLE @ ADD c int NOT NULL DEFAULT 7, ADD d text DEFAULT 'x'",
                "ALTER TABLE @ ALTER c SET DEFAULT 8"),
            rows("volatile_default", "ALTER TABLE @ ADD c float8 DEFAULT random(), ADD d serial"),
            rows("default_then_vacuum", "ALTER TABLE @ ADD c int DEFAULT 7", "VACUUM FULL @"),
            rows("add_generated", GENERATED).since(12),
            rows("new_expression", "ALTER TABLE @ ALTER c SET EXPRESSION AS (a || '?')")
                .after(GENERATED)
                .since(17),
            rows("drop_and_add", "ALTER TABLE @ DROP big", "ALTER TABLE @ ADD big text"),
            rows("drop_and_add_at_once", "ALTER TABLE @ DROP a, ADD a int"),
            rows(
                "swap_names",
                "ALTER TABLE @ RENAME a TO c; ALTER TABLE @ RENAME big TO a; ALTER TABLE @ RENAME c TO big"),
            rows(
                "wider",
                "ALTER TABLE @ ALTER id TYPE bigint, ALTER b TYPE numeric(20,5)",
                "UPDATE @ SET id = id + 5000000000 WHERE n % 3 = 0"),
            rows(
                "other_type",
                "ALTER TABLE @ ALTER a TYPE int USING length(a), ALTER b TYPE text, ALTER at TYPE date"),
            rows("same_type_using", "ALTER TABLE @ ALTER a TYPE varchar(20) USING upper(a)"),
            rows("defaulted_using", "ALTER TABLE @ ALTER c TYPE int USING c + id")
                .after("ALTER TABLE @ ADD c int DEFAULT 1"),
            rows("key_using", "ALTER TABLE @ ALTER id TYPE text USING 'k' || id"),
            rows("renamed_label", "ALTER TYPE @_e RENAME VALUE 'x' TO 'z'").after(ENUM),
            rows("new_key", "ALTER TABLE @ DROP CONSTRAINT @_pkey, ADD PRIMARY KEY (b, id)"),
            rows("first_key", "ALTER TABLE @ ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT")
                .after(KEYLESS),
            rows("lost_key", KEYLESS),
            rows("keyless_default", "ALTER TABLE @ ADD c int DEFAULT 7").after(KEYLESS),
            rows(
                "rename_table",
                "ALTER TABLE @ RENAME TO @_2",
                "ALTER TABLE @_2 ADD c int; ALTER TABLE @_2 RENAME TO @_3"),
            rows(
                "swap_tables",
                "CREATE TABLE @_new (LIKE @ INCLUDING ALL); INSERT INTO @_new SELECT * FROM @ WHERE id % 2 = 0",
                "ALTER TABLE @ RENAME TO @_old; ALTER TABLE @_new RENAME TO @"),
            rows(
                "recreate",
                "CREATE TEMP TABLE kept AS SELECT id, n, at AS a FROM @; DROP TABLE @; CREATE TABLE @ AS TABLE kept; ALTER TABLE @ ADD PRIMARY KEY (id); DROP TABLE kept"),
            rows("new_table", "CREATE TABLE @_2 AS TABLE @; ALTER TABLE @_2 ADD PRIMARY KEY (id)"))
        .filter(change -> change.since <= postgres)
        .toList();
  }

  private static SchemaChange metadata(String table, String... steps) {
    return new SchemaChange(table, true, 10, "", List.of(steps));
  }

  private static SchemaChange rows(String table, String... steps) {
    return new SchemaChange(table, false, 10, "", List.of(steps));
  }

  private SchemaChange after(String sql) {
    return new SchemaChange(table, metadata, since, sql, steps);
  }

  private SchemaChange since(int version) {
    return new SchemaChange(table, metadata, version, setup, steps);
  }
}
