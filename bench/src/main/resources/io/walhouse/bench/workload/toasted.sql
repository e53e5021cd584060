-- Four kilobytes that are stored out of line, and that updates leave alone.
CREATE TABLE toasted (id bigint PRIMARY KEY, views int NOT NULL, body text NOT NULL);
ALTER TABLE toasted ALTER body SET STORAGE EXTERNAL;

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO toasted
  SELECT g, 0, repeat(md5(g::text), 128)
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE toasted SET views = views + 1 WHERE id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM toasted WHERE id = n; END $$;
