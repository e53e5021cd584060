-- Two kilobytes of text, with tabs, quotes and line breaks.
CREATE TABLE texts (id bigint PRIMARY KEY, title text NOT NULL, body text NOT NULL);

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO texts
  SELECT g, 'Überschrift ' || g, repeat(md5(g::text) || E' a line of "prose", with\ta tab.\n', 28)
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE texts SET title = title || '!' WHERE id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM texts WHERE id = n; END $$;
