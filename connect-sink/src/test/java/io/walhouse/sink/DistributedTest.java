package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class DistributedTest {
  private static final Shape T =
      shape("t", column(1, "id", ValueKind.INT32), column(2, "name", ValueKind.TEXT));

  @AutoClose private static ClickHouseServer front;

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver(front.createDatabase());

  @AutoClose
  private final ClickHouseDatabase second = SinkTaskDriver.SERVER.database(host.db.name());

  @BeforeAll
  static void startFront() {
    front = ClickHouseServer.startInFrontOf(SinkTaskDriver.SERVER);
  }

  private void create(String shardingKey) {
    String local =
        "CREATE TABLE t_local (id Int32, name String, v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY id";
    SinkTaskDriver.SERVER.database("system").execute("CREATE DATABASE " + second.name());
    second.execute(local);
    host.db.execute(
        local,
        "CREATE TABLE t AS t_local ENGINE = Distributed(pair, currentDatabase(), t_local, "
            + shardingKey
            + ")");
  }

  @Test
  void writesThroughToBothShards() {
    create("id");
    host.send(
        host.begin(T),
        host.insert(T, 8, "x"),
        host.insert(T, 9, "x"),
        host.control(T, Op.TRUNCATE),
        host.insert(T, 1, "a"),
        host.insert(T, 2, "a"),
        host.insert(T, 3, "a"),
        host.update(T, 2, "b"),
        host.delete(T, 3));

    assertThat(host.rows("t_current")).containsExactly("1 a", "2 b");
    assertThat(second.query("SELECT id FROM t_local FINAL")).containsExactly(List.of("2"));
  }

  /** Without Keeper the server cannot run these statements, but it can parse them. */
  @Test
  void aNamedClusterGetsReplicatedTablesBehindADistributedOne() {
    host.settings.put(SinkConfig.CLUSTER, "pair");
    try (ClickHouseClient server = new ClickHouseClient(new SinkConfig(host.settings))) {
      List<String> statements = SinkDryRun.preview(server, T).statements();
      assertThat(statements).hasSize(3).allMatch(sql -> sql.contains(" ON CLUSTER `pair` "));
      assertThat(statements.get(0)).contains("`t_local`", "ReplicatedReplacingMergeTree(");
      assertThat(statements.get(1)).contains("Distributed('pair'");
      statements.forEach(
          sql -> server.execute("SELECT formatQuery({sql:String})", Map.of("sql", sql)));
    }
  }

  @Test
  void anInsertWhoseAnswerIsLostIsNotDoubled() {
    String local = "CREATE TABLE t_local (id Int32, name String) ENGINE = MergeTree ORDER BY id";
    SinkTaskDriver.SERVER.database("system").execute("CREATE DATABASE " + second.name());
    second.execute(local);
    host.db.execute(
        local,
        "CREATE TABLE t AS t_local ENGINE = Distributed(pair, currentDatabase(), t_local, id)");
    try (TcpProxy proxy = TcpProxy.to(front.port())) {
      host.settings.put(SinkConfig.URL, host.db.url(proxy) + "|" + host.db.url());
      host.send(host.begin(T), host.insert(T, 1, "a"));
      proxy.hangReplies();
      host.put(host.insert(T, 2, "b"), host.insert(T, 3, "c"));
      Waits.await("the rows").until(() -> host.rows("t").size() == 3);
      proxy.cut();
      proxy.restore();
      host.settle();

      assertThat(host.rows("t")).containsExactly("1 a", "2 b", "3 c");
    }
  }

  @Test
  void refusesShardsChosenAtRandom() {
    create("rand()");
    host.refuses(host.begin(T)).hasMessageContaining("different shards");
  }

  @Test
  void failsOverOnlyForATableThatEveryAddressShares() {
    create("id");
    Shape local = shape("plain", column(1, "id", ValueKind.INT32));
    try (TcpProxy first = TcpProxy.to(front.port())) {
      host.settings.put(SinkConfig.URL, host.db.url(first) + "|" + host.db.url());
      host.send(host.begin(T), host.begin(local), host.insert(T, 1, "a"), host.insert(local, 1));
      first.refuse();
      host.put(host.insert(T, 2, "b"), host.insert(local, 2));

      Waits.await("the failover")
          .until(() -> host.confirmed() == 5 && host.task().status().retries() > 1);
      assertThat(host.rows("t_current")).containsExactly("1 a", "2 b");
      assertThat(host.rows("plain_current")).containsExactly("1");
    }
  }
}
