package io.walhouse.it.behaviour;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.it.support.HostKind;
import io.walhouse.it.support.RecordFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Names that Avro does not allow, with fan-out and DDL. The records get Avro's names in any format.
 */
@Tag(HostKind.BOTH)
class OddNamesIT extends BehaviourTestBase {

  private static final String ODD = "\"2024 or-ders\"";

  @Test
  void destinationsKeepTheNamesThatTheRecordsCannotHave() {
    assumeTrue(host == HostKind.CONNECT, "The standalone has no converter");
    pg.execute(
        "CREATE TABLE %s (\"1st id\" int PRIMARY KEY, \"a b\" text, a_b numeric, \"заказ\" numeric(9,2), \"товар\" bytea, \"x.y\" float8[])"
            .formatted(ODD),
        "CREATE TABLE keyless (\"größe\" int, \"$\" text)",
        "INSERT INTO %s SELECT g, 'é', 1.5, g, '\\x00ff', '{NaN,1}' FROM generate_series(1, 5) g"
            .formatted(ODD),
        "INSERT INTO keyless VALUES (1, 'a'), (1, 'a')",
        "ALTER TABLE keyless REPLICA IDENTITY FULL");
    if (!RecordFormat.AVRO) {
      settings.source.put("field.name.adjustment.mode", "avro");
    }
    settings.mapper =
        mapper(
            "{'source_table': '2024 or-ders', 'dest_table': 'whole'}",
            "{'source_table': '2024 or-ders', 'dest_table': 'part', 'remap': {'the key': '{1st id}', 'ü': '{a b}'}}",
            "{'source_table': '*'}");
    pipeline.start();
    awaitAll();

    pg.execute(
        "UPDATE %s SET \"1st id\" = 9, \"a b\" = 'moved' WHERE \"1st id\" = 1".formatted(ODD),
        "DELETE FROM %s WHERE \"1st id\" = 2".formatted(ODD),
        "ALTER TABLE %s ADD \"a-b\" int DEFAULT 7".formatted(ODD),
        "INSERT INTO %s VALUES (6, NULL, 2, 3, NULL, '{}', 8)".formatted(ODD),
        "ALTER TABLE %s RENAME \"товар\" TO \"склад\"".formatted(ODD),
        "ALTER TABLE keyless ALTER \"größe\" TYPE text",
        "INSERT INTO keyless VALUES ('big', NULL)");
    awaitAll();
  }

  private void awaitAll() {
    awaitSame("SELECT * FROM " + ODD, "SELECT * FROM whole_current");
    awaitSame(
        "SELECT \"1st id\" AS \"the key\", \"a b\" AS \"ü\" FROM " + ODD,
        "SELECT * FROM part_current");
    awaitEqual("keyless");
  }
}
