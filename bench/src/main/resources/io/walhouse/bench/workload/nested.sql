-- Arrays, JSON and floats.
CREATE TABLE nested (
  id bigint PRIMARY KEY, counts int[] NOT NULL, tags text[] NOT NULL, score float8 NOT NULL, doc jsonb NOT NULL);

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO nested
  SELECT g, ARRAY[g % 7, g % 1000, g % 99991, 4, 5, 6, 7, 8], ARRAY['red', 'tag ' || g % 100, md5(g::text)], random(),
         jsonb_build_object('user', jsonb_build_object('id', g, 'name', md5(g::text)), 'path', ARRAY[1, 2, g % 9])
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE nested SET counts = counts || 1 WHERE id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM nested WHERE id = n; END $$;
