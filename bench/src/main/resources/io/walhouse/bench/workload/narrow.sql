-- Two numbers.
CREATE TABLE narrow (id bigint PRIMARY KEY, v int NOT NULL);

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO narrow
  SELECT g, (random() * 1e6)::int
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE narrow SET v = v + 1 WHERE id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM narrow WHERE id = n; END $$;
