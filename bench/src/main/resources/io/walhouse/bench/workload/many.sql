-- 500 tables, which take turns with ten rows each. The sentinel lands in the one without a number.
CREATE TABLE many (id bigint PRIMARY KEY, name text NOT NULL, amount numeric(12,2) NOT NULL, seen timestamptz NOT NULL);

DO $$
BEGIN
  FOR t IN 1..499 LOOP EXECUTE format('CREATE TABLE many_%s (LIKE many INCLUDING ALL)', t); END LOOP;
END $$;

CREATE FUNCTION table_of(n bigint) RETURNS text LANGUAGE sql AS $$
  SELECT concat('many', '_' || nullif(n / 10 % 500, 0)) $$;

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  FOR ten IN lo / 10 .. hi / 10 LOOP
    EXECUTE format('INSERT INTO %s SELECT g, md5(g::text), g %% 9999, now() FROM generate_series($1, $2) g', table_of(10 * ten))
    USING greatest(lo, 10 * ten), least(hi, 10 * ten + 9);
  END LOOP;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN EXECUTE format('UPDATE %s SET amount = amount + 1 WHERE id = $1', table_of(n)) USING n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN EXECUTE format('DELETE FROM %s WHERE id = $1', table_of(n)) USING n; END $$;
