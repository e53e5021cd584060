-- 200 columns, of five types in turn.
DO $do$
DECLARE
  types text[] := '{int, bigint, text, "numeric(12,2)", timestamptz}';
  fills text[] := ARRAY['g % 9999 + #', 'g * #', $$'v#-' || g % 977$$, '(g + #) % 99999 / 100.0', $$now() - # * interval '1 h'$$];
BEGIN
  EXECUTE format('CREATE TABLE wide (id bigint PRIMARY KEY, %s)',
    (SELECT string_agg(format('c%s %s', c, types[1 + c % 5]), ', ' ORDER BY c) FROM generate_series(1, 199) c));
  EXECUTE format('CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO wide SELECT g, %s FROM generate_series(lo, hi) g; END $$',
    (SELECT string_agg(replace(fills[1 + c % 5], '#', c::text), ', ' ORDER BY c) FROM generate_series(1, 199) c));
END $do$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE wide SET c1 = c1 + 1 WHERE id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM wide WHERE id = n; END $$;
