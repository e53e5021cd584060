-- The reference table.
CREATE TABLE orders (
  id bigint PRIMARY KEY, customer_id int NOT NULL, status text NOT NULL, amount numeric(12,2) NOT NULL,
  qty smallint, paid boolean NOT NULL, ref uuid NOT NULL, email text, note text, attrs jsonb,
  created_at timestamptz NOT NULL, updated_at timestamp NOT NULL);

CREATE FUNCTION add_rows(lo bigint, hi bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO orders
  SELECT g, (random() * 1e6)::int, (ARRAY['new','paid','shipped','returned'])[1 + g % 4],
         (random() * 1e4)::numeric(12,2), g % 9, g % 2 = 0, gen_random_uuid(), 'user' || g || '@example.com',
         CASE WHEN g % 3 > 0 THEN md5(g::text) || md5((g + 1)::text) END,
         jsonb_build_object('sku', g % 5000, 'tags', ARRAY['a','b']), now() - g * interval '1.37 s', localtimestamp
  FROM generate_series(lo, hi) g;
END $$;

CREATE FUNCTION change_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN UPDATE orders SET status = 'paid', amount = amount + 1 WHERE id = n; END $$;

CREATE FUNCTION remove_row(n bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN DELETE FROM orders WHERE id = n; END $$;
