package io.walhouse.it.model;

import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.PostgresDatabase;
import io.walhouse.testkit.compare.Comparison;

/**
 * The log of {@link ModelTable#LEDGER}, and the history that a trigger keeps beside it in Postgres.
 */
record ExpectedHistory(PostgresDatabase postgres, ClickHouseDatabase clickHouse) {
  /** Nothing may write to the table before its first copy is over. */
  void create() {
    postgres.execute(
        ModelTable.LEDGER.create(),
        """
    CREATE TABLE history AS SELECT 'r'::text AS op, id, n, seal, md5(body) AS digest FROM ledger;
    CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE stays bool := false;
    BEGIN
      IF TG_OP = 'UPDATE' THEN stays := OLD.id = NEW.id; END IF;
      IF TG_OP <> 'INSERT' AND NOT stays THEN INSERT INTO history VALUES ('d', OLD.id); END IF;
      IF TG_OP <> 'DELETE' THEN
        INSERT INTO history
        VALUES (CASE WHEN stays THEN 'u' ELSE 'c' END, NEW.id, NEW.n, NEW.seal, md5(NEW.body));
      END IF;
      RETURN NULL;
    END $$;
    CREATE TRIGGER remember AFTER INSERT OR UPDATE OR DELETE ON ledger
    FOR EACH ROW EXECUTE PROCEDURE remember()
    """);
  }

  /** Each change once, with the values that the row had then, and nothing from a second copy. */
  Comparison comparison() {
    return Comparison.ofQueries(
        postgres,
        "SELECT id, op, n, seal, digest FROM history",
        clickHouse,
        "SELECT id, _op AS op, n, seal, lower(hex(MD5(body))) AS digest FROM ledger");
  }
}
