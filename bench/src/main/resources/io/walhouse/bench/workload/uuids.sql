-- A random key.
CREATE TABLE uuids (ref uuid PRIMARY KEY, id bigint NOT NULL, name text NOT NULL, seen timestamptz NOT NULL);

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO uuids
  SELECT md5(g::text)::uuid, g, 'name ' || g, clock_timestamp()
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE uuids SET seen = now() WHERE ref = md5(n::text)::uuid; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM uuids WHERE ref = md5(n::text)::uuid; END $$;
