package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.adopted;
import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.nullable;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Column;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.TableName;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.catalog.ClickHouseTableName;
import io.walhouse.sink.catalog.TableLock;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.testkit.ClickHouseDatabase;
import io.walhouse.testkit.ClickHouseServer;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import io.walhouse.testkit.replicas.ReplicaMode;
import io.walhouse.testkit.replicas.ReplicaSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** On the model of two replicas. A write reaches the other one only if someone waits for it. */
@ParameterizedClass
@EnumSource(ReplicaMode.class)
class ReplicasTest {
  private static final Column ID = column(1, "id", ValueKind.INT32);
  private static final Shape T = adopted(shape("t", ID), 100, true);
  private static final Map<String, String> CARELESS =
      Map.of(
          ReplicaSet.REPLICATE_DDL,
          "0",
          "select_sequential_consistency",
          "0",
          "insert_quorum",
          "0",
          "alter_sync",
          "1");
  private static final String OWN_TABLE =
      "CREATE TABLE t (id Int32) ENGINE = ReplacingMergeTree ORDER BY id";

  private static ClickHouseServer server;
  private static ReplicaSet replicas;

  @Parameter ReplicaMode mode;
  private final List<TableName> backfills = new ArrayList<>();
  private SinkTaskDriver host;

  @BeforeParameterizedClassInvocation
  static void start(ReplicaMode mode) {
    server = ClickHouseServer.startReplicas(mode);
    replicas = server.replicas();
    replicas.setLag(Duration.ofHours(1));
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    server.close();
  }

  @BeforeEach
  void createDatabase() {
    use(server.createDatabase());
  }

  private void use(ClickHouseDatabase database) {
    host = new SinkTaskDriver(database);
    host.capabilities = HostCapabilities.embedded(backfills::add);
    host.settings.put(SinkConfig.REPLICATED_INTERVAL, "0");
  }

  @AfterEach
  void restore() {
    replicas.activate(0);
    replicas.activate(1);
    replicas.reportVersion("");
    host.close();
  }

  private ClickHouseClient client() {
    return new ClickHouseClient(new SinkConfig(host.settings));
  }

  private ClickHouseDatabase on(int replica) {
    return replicas.engine(replica).database(host.db.name());
  }

  private List<Long> onEach(String sql) {
    return List.of(on(0).number(sql), on(1).number(sql));
  }

  private static Change[] each(int count, IntFunction<Change> change) {
    return IntStream.rangeClosed(1, count).mapToObj(change).toArray(Change[]::new);
  }

  private void assumeSelfManaged() {
    assumeTrue(mode == ReplicaMode.REPLICATED, "Cloud has no plain tables and no quorum");
  }

  @Test
  void aCarelessClientMissesItsOwnWritesAndOursDoesNot() {
    host.db.execute(OWN_TABLE);
    host.db.query("INSERT INTO t VALUES (1)", CARELESS);
    assertThat(
            Stream.generate(() -> host.db.query("SELECT count() FROM t", CARELESS).get(0).get(0))
                .limit(5))
        .contains("0", "1");

    try (ClickHouseClient client = client()) {
      for (int rows = 2; rows < 8; rows++) {
        host.db.query("INSERT INTO t VALUES (" + rows + ")", CARELESS);
        assertThat(client.query("SELECT count() FROM " + client.table("t")))
            .containsExactly(List.of(String.valueOf(rows)));
      }
    }

    host.db.query("ALTER TABLE t ADD COLUMN late Int32", CARELESS);
    assertThat(onEach("SELECT hasColumnInTable(currentDatabase(), 't', 'late')::UInt8"))
        .containsExactlyInAnyOrder(0L, 1L);
  }

  /** A Replicated database and Cloud refuse the paths that a named cluster otherwise gets. */
  @Test
  void followsATruncateAndSchemaChangesAcrossARestart() {
    host.settings.put(SinkConfig.CLUSTER, "default");
    followChanges();
  }

  @Test
  void doesSoOnANamedCluster() {
    assumeSelfManaged();
    host.close();
    use(server.createDatabase("ENGINE = Atomic"));
    host.settings.put(SinkConfig.CLUSTER, "default");
    followChanges();
  }

  private void followChanges() {
    Shape log = T.with(new Route(null, "log", null, false, true, false, List.of(), null));
    host.send(host.begin(T), host.insert(T, -1), host.control(T, Op.END), host.begin(log));
    host.send(host.control(T, Op.TRUNCATE), host.insert(log, 1));
    host.send(each(100, id -> host.insert(T, id)));
    Column note = nullable(2, "note", ValueKind.TEXT);
    Shape noted = adopted(shape("t", ID, note), host.lsn + 1, false);
    host.send(host.insert(noted, 100, "added"));
    Shape wide = adopted(shape("t", column(1, "id", ValueKind.INT64), note), host.lsn + 1, false);
    host.send(host.insert(wide, 101L, "rebuilt"), host.insert(log, 2));

    host.replay(4);

    assertThat(host.rows("(SELECT count(), min(id), count(note) FROM t_current)"))
        .containsExactly("101 1 2");
    assertThat(host.rows("(SELECT id FROM log)")).containsExactly("1", "2");
    assertThat(backfills).isEmpty();
    assertThat(
            host.rows(
                "(SELECT DISTINCT extract(engine, '^[A-Z][a-z]+') FROM system.tables WHERE database = currentDatabase())"))
        .containsExactly(mode == ReplicaMode.CLOUD ? "Shared" : "Replicated", "View");
  }

  @Test
  void confirmedRowsSurviveTheLossOfEitherReplica() {
    host.send(host.begin(T));
    for (int lost = 0; lost < 2; lost++) {
      for (int row = 0; row < 3; row++) {
        host.send(host.insert(T, 3 * lost + row));
      }
      replicas.deactivate(lost);
      assertThat(host.rows("t_current")).hasSize(3 * lost + 3);
      replicas.activate(lost);
    }
  }

  @Test
  void confirmsNothingOnOneReplicaOfTwoUntilTheOtherIsDropped() {
    assumeSelfManaged();
    host.send(host.begin(T), host.insert(T, 1));
    replicas.deactivate(1);

    host.put(host.insert(T, 2));
    Waits.await("retries").until(() -> host.task().status().retries() > 1);
    assertThat(host.confirmed()).isEqualTo(2);

    replicas.drop(1);
    host.settle();
    assertThat(host.rows("t_current")).containsExactly("1", "2");
  }

  @Test
  void deletesMoreKeysThanKeeperTakesAtOnce() {
    Shape texts = shape("t", column(1, "id", ValueKind.TEXT));
    host.db.execute(
        OWN_TABLE.replace("Int32", "String"),
        "INSERT INTO t SELECT repeat('k', 500) || toString(number) FROM numbers(1201)");
    host.send(host.begin(texts));

    host.send(each(1200, id -> host.delete(texts, "k".repeat(500) + id)));

    assertThat(host.rows("t_current")).containsExactly("k".repeat(500) + 0);
  }

  @Test
  void anInactiveReplicaGetsNoMutationForEachRetry() {
    host.db.execute(OWN_TABLE, "INSERT INTO t VALUES (1), (2)");
    host.send(host.begin(T));
    replicas.deactivate(1);

    host.put(host.delete(T, 1));
    Waits.await("the DELETE, or its retries")
        .until(() -> host.confirmed() == 2 || host.task().status().retries() > 3);
    assertThat(host.confirmed()).isEqualTo(mode == ReplicaMode.CLOUD ? 2 : 1);
    replicas.activate(1);
    host.settle();

    assertThat(onEach("SELECT count() FROM system.mutations WHERE database = currentDatabase()"))
        .containsExactly(1L, 1L);
    assertThat(host.rows("t_current")).containsExactly("2");
  }

  @Test
  void theWatchdogCancelsALostRequestButNoneThatRunsOnTheOtherReplica() {
    host.settings.put(SinkConfig.TIMEOUT, "200");
    try (TcpProxy proxy = TcpProxy.to(server.port())) {
      host.settings.put(SinkConfig.URL, host.db.url(proxy));
      try (ClickHouseClient client = client()) {
        assertThat(client.query("SELECT 7 + sleep(1.5)")).containsExactly(List.of("7"));

        proxy.hangReplies();
        assertThatThrownBy(() -> client.query("SELECT 1"))
            .isInstanceOf(ServerUnavailableException.class);
      }
    }
  }

  @Test
  void insertsIntoAReplicatedTableAboutOnceASecond() {
    host.settings.remove(SinkConfig.REPLICATED_INTERVAL);
    host.send(host.begin(T), host.insert(T, 0));
    long start = System.nanoTime();

    Waits.await("a stream of rows")
        .pollInterval(Duration.ofMillis(20))
        .until(
            () -> {
              host.put(host.insert(T, host.log.size()));
              return host.log.size() == 30;
            });
    host.settle();

    long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
    assertThat(host.rows("t_current")).hasSize(29);
    assertThat(
            on(0)
                .number(
                    "SELECT max(max_block_number) FROM system.parts WHERE database = currentDatabase() AND table = 't'"))
        .isLessThanOrEqualTo(seconds + 2);
  }

  @Test
  void aLockIsOnEveryReplica() {
    assumeSelfManaged();
    host.close();
    use(server.createDatabase("ENGINE = Atomic"));
    host.settings.put(SinkConfig.CLUSTER, "default");
    String views = "SELECT count() FROM system.tables WHERE database = currentDatabase()";
    try (ClickHouseClient client = client()) {
      var table = new ClickHouseTableName(host.db.name(), "t");

      assertThat(TableLock.holding(client, table, T.origin(), () -> onEach(views)))
          .containsExactly(1L, 1L);
      assertThat(onEach(views)).containsExactly(0L, 0L);
    }
  }

  @Test
  void putsNoPlainTableBehindABalancer() {
    assumeSelfManaged();
    host.db.query(OWN_TABLE, CARELESS);
    host.refuses(host.begin(T)).hasMessageContaining("t is a ReplacingMergeTree table");
    host.crash();

    host.db.query(OWN_TABLE.replace(" t ", " _walhouse_offsets "), CARELESS);
    assertThatThrownBy(host::task).hasMessageContaining("_walhouse_offsets is not replicated");

    host.close();
    use(server.createDatabase("ENGINE = Atomic"));
    assertThatThrownBy(host::task)
        .isInstanceOf(ActionableException.class)
        .hasMessageContainingAll("would not be replicated", SinkConfig.CLUSTER);
  }

  @Test
  void namesTheOldestSupportedRelease() {
    replicas.reportVersion("24.3.18.7");
    assertThatThrownBy(host::task)
        .isInstanceOf(ActionableException.class)
        .hasMessageContainingAll("24.3.18.7", "24.8 or later");

    replicas.reportVersion("24.8.1.1");
    host.send(host.begin(T), host.insert(T, 1));
    assertThat(host.rows("t_current")).containsExactly("1");
  }
}
