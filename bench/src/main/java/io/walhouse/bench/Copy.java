package io.walhouse.bench;

import io.walhouse.testkit.Comparison;

/**
 * A ClickHouse table that a contender fills.
 *
 * @param source the table or subquery of Postgres that it must equal
 * @param stored the table that is written
 * @param current the table or view that shows the source's rows
 */
record Copy(String source, String stored, String current) {
  Comparison comparison(Arena arena) {
    return Comparison.ofTables(arena.source(), source, arena.target(), current);
  }
}
