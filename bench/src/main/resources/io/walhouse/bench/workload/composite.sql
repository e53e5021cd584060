-- A key of a text and a number.
CREATE TABLE composite (
  tenant text, id bigint, amount numeric(18,4) NOT NULL, day date NOT NULL, PRIMARY KEY (tenant, id));

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO composite
  SELECT 'tenant ' || g % 100, g, random() * 1e6, date '2020-01-01' + (g % 3000)::int
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE composite SET amount = amount + 1 WHERE tenant = 'tenant ' || n % 100 AND id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM composite WHERE tenant = 'tenant ' || n % 100 AND id = n; END $$;
