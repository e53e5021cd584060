package io.walhouse.demo;

import io.walhouse.testkit.PostgresDatabase;
import java.util.List;

/** The sample application: customers whose orders are placed, paid, shipped and archived. */
record SampleShop(PostgresDatabase database) {
  static final List<String> TABLES = List.of("customers", "orders");

  private static final String SCHEMA =
      """
      CREATE TABLE customers (
        id int PRIMARY KEY, name text NOT NULL, email text, tags text[] NOT NULL);
      CREATE TABLE orders (
        id bigserial PRIMARY KEY,
        customer_id int NOT NULL REFERENCES customers,
        status text NOT NULL DEFAULT 'new',
        amount numeric(12, 2) NOT NULL DEFAULT 5 + random() * 200,
        details jsonb DEFAULT jsonb_build_object('gift', random() < 0.1),
        placed_at timestamptz NOT NULL DEFAULT now());
      INSERT INTO customers
        SELECT n, 'Customer ' || n, CASE WHEN n % 5 > 0 THEN 'c' || n || '@example.com' END,
               ARRAY[CASE WHEN n % 10 = 0 THEN 'wholesale' ELSE 'retail' END]
        FROM generate_series(1, 500) n;
      INSERT INTO orders (customer_id, status) SELECT 1 + n % 500, 'shipped' FROM generate_series(1, 10000) n
      """;

  // Old orders are deleted, so that the demo can run for days.
  private static final String TRADE =
      """
      DO $$
      DECLARE newest bigint;
      BEGIN
        FOR n IN 1..200 LOOP
          INSERT INTO orders (customer_id) VALUES (1 + floor(random() * 500)) RETURNING id INTO newest;
          UPDATE orders SET status = 'paid' WHERE id = newest - 50;
          UPDATE orders SET status = 'shipped' WHERE id = newest - 300;
          DELETE FROM orders WHERE id = newest - 20000 OR id = newest - 20 AND random() < 0.1;
          COMMIT;
          PERFORM pg_sleep(0.005);
        END LOOP;
      END $$
      """;

  void open() {
    database.execute(SCHEMA);
  }

  /** Commits 200 transactions over a second or so. */
  void trade() {
    database.execute(TRADE);
  }
}
