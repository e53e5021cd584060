package io.walhouse.it.behaviour;

import org.junit.jupiter.api.Test;

class RowsIT extends Behaviour {

  @Test
  void followsInsertsUpdatesDeletesAndKeyChanges() {
    pg.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text)",
        "INSERT INTO t SELECT g, 'old ' || g FROM generate_series(1, 100) g");
    pipeline.start();
    awaitEqual("t");

    pg.execute(
        "INSERT INTO t VALUES (101, NULL)",
        "UPDATE t SET v = 'new' WHERE id < 10",
        "DELETE FROM t WHERE id BETWEEN 20 AND 29",
        "UPDATE t SET id = -id WHERE id > 90");
    awaitEqual("t");
  }
}
