package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.routed;
import static io.walhouse.sink.TestShapes.row;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.ByteSlice;
import io.walhouse.contract.Change;
import io.walhouse.contract.DataType;
import io.walhouse.contract.Op;
import io.walhouse.contract.Route;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.contract.Verbatim;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.sink.host.HostCapabilities;
import io.walhouse.testkit.TcpProxy;
import io.walhouse.testkit.Waits;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FaultsTest {
  private static final Shape T =
      shape("t", column(1, "id", ValueKind.INT32), column(2, "name", ValueKind.TEXT));
  private static final Shape OTHER = shape("other", column(1, "id", ValueKind.INT32));

  @AutoClose private final SinkTaskDriver host = new SinkTaskDriver();
  @AutoClose private final TcpProxy proxy = TcpProxy.to(SinkTaskDriver.SERVER.port());

  @BeforeEach
  void goThroughTheProxy() {
    host.settings.put(SinkConfig.URL, host.db.url(proxy));
    host.settings.put(SinkConfig.TIMEOUT, "500");
  }

  private void awaitRetries() {
    long before = host.task().status().retries();
    Waits.await("retries").until(() -> host.task().status().retries() > before + 1);
  }

  @Test
  void startsWhileTheServerIsDown() {
    proxy.refuse();
    List<SinkRecord> begin = host.records(host.begin(T));
    assertThat(host.offer(begin)).as("taken before the stored holds are known").isFalse();
    awaitRetries();
    assertThat(host.confirmed()).isZero();
    assertThat(host.task().status().trouble().retrying()).isTrue();
    assertThat(host.task().status().toString()).doesNotContain(SinkTaskDriver.SERVER.password());

    proxy.restore();
    Waits.await("the task to take records").until(() -> host.offer(begin));
    host.send(host.insert(T, 1, "a"));
    assertThat(host.rows("t_current")).containsExactly("1 a");
  }

  @Test
  void anOutageFillsTheBufferAndNoMore() {
    host.settings.put(SinkConfig.BUFFER_BYTES, "10000");
    Shape log = routed(T, new Route(null, null, null, false, true, false, List.of(), null));
    host.send(host.begin(log), host.insert(log, -1, "first"));
    proxy.refuse();
    List<SinkRecord> records =
        host.records(
            IntStream.range(0, 500)
                .mapToObj(id -> host.insert(log, id, "x".repeat(100)))
                .toArray(Change[]::new));

    assertThat(host.offer(records)).isFalse();
    assertThat(host.task().status().bufferedBytes()).isBetween(10_000L, 11_500L);
    assertThat(host.confirmed()).isEqualTo(2);

    proxy.restore();
    Waits.await("room").until(() -> host.offer(records));
    host.settle();
    assertThat(host.rows("(SELECT count(), uniqExact(id) FROM t)")).containsExactly("501 501");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInsertWhoseAnswerIsLostIsNotDoubled(boolean usersTable) {
    if (usersTable) {
      host.db.execute("CREATE TABLE t (id Int32, name String) ENGINE = MergeTree ORDER BY id");
    }
    Shape log = routed(T, new Route(null, null, null, false, true, false, List.of(), null));
    host.send(host.begin(log), host.insert(log, 1, "a"));
    proxy.hangReplies();
    host.put(host.insert(log, 2, "b"));
    Waits.await("the row").until(() -> host.rows("t").size() == 2);
    assertThat(host.confirmed()).isEqualTo(2);

    proxy.cut();
    proxy.restore();
    host.settle();
    assertThat(host.task().status().retries()).isPositive();
    assertThat(host.rows("(SELECT id FROM t)")).containsExactly("1", "2");
  }

  @Test
  void givesUpOnAConnectionThatHangsInTheMiddleOfAHugeValue() {
    host.send(host.begin(T), host.insert(T, 1, "a"));
    proxy.hang();
    host.put(host.insert(T, 2, ByteSlice.of(new byte[50 << 20])));
    Waits.await("a retry").until(() -> host.task().status().retries() > 0);

    proxy.cut();
    proxy.restore();
    host.send(host.insert(T, 3, "c"));
    assertThat(host.rows("(SELECT id, length(name) FROM t_current)"))
        .containsExactly("1 1", "2 52428800", "3 1");
  }

  @Test
  void waitsForAStatementThatOutlastsTheTimeout() {
    try (ClickHouseClient server = new ClickHouseClient(new SinkConfig(host.settings))) {
      assertThat(
              server.query("SELECT sleep(1.2), {text:String}, NULL", Map.of("text", "a\t'\\n\n")))
          .containsExactly(Arrays.asList("0", "a\t'\\n\n", null));
    }
  }

  @ParameterizedTest
  @CsvSource({"parts_to_throw_insert, 1", "table_readonly, 1"})
  void aBlockedTableHoldsTheOffsetButNotTheOthers(String setting, int value) {
    host.send(host.begin(T), host.begin(OTHER), host.insert(T, 1, "a"));
    host.db.execute("ALTER TABLE t MODIFY SETTING " + setting + " = " + value);
    host.put(host.insert(T, 2, "b"), host.insert(OTHER, 1));
    awaitRetries();
    Waits.await("the other table").until(() -> host.rows("other").size() == 1);
    assertThat(host.confirmed()).isEqualTo(3);

    host.db.execute("ALTER TABLE t RESET SETTING " + setting);
    host.settle();
    assertThat(host.rows("t_current")).containsExactly("1 a", "2 b");
  }

  @Test
  void aValueThatDoesNotFitStopsWithItsKey() {
    host.db.execute(
        "CREATE TABLE t (id Int32, name FixedString(2)) ENGINE = ReplacingMergeTree ORDER BY id");
    host.refuses(host.begin(T), host.insert(T, 7, "long"))
        .hasMessageContainingAll(
            "column name of public.t", "too long", "(id=7)", "MODIFY COLUMN `name` String")
        .satisfies(
            problem -> assertThat(((ActionableException) problem).what()).doesNotContain("id=7"));
  }

  @Test
  void onlyTheBadRecordBecomesADeadLetter() {
    host.settings.put("errors.tolerance", "all");
    Shape wide =
        shape(
            "t",
            column(1, "id", ValueKind.INT32),
            column(2, "list", DataType.of(ValueKind.TEXT).toArray()),
            column(3, "n", ValueKind.NUMERIC));
    List<ByteSlice> big =
        List.of(ByteSlice.of("x".repeat(70_000)), ByteSlice.of("y".repeat(2 << 20)));
    Verbatim nan = new Verbatim("NaN");
    host.send(
        host.begin(wide),
        host.insert(wide, 0, big, nan),
        host.insert(wide, 1, big, BigDecimal.ONE),
        host.insert(wide, 2, big, nan),
        host.insert(wide, 3, List.of(ByteSlice.of("z")), BigDecimal.TEN));

    assertThat(host.rows("(SELECT id, arrayMap(x -> (left(x, 1), length(x)), list), n FROM t)"))
        .containsExactly("1 [('x',70000),('y',2097152)] 1", "3 [('z',1)] 10");
    assertThat(host.deadLetters).hasSize(2);

    assertThat(
            host.offer(
                List.of(new SinkRecord("changes", 0, null, null, null, "no row", host.nextOffset))))
        .isTrue();
    assertThat(host.deadLetters).hasSize(3);
  }

  @Test
  void aBackfillRightAfterAnAlterBringsADeadLettersRowBack() {
    host.settings.put("errors.tolerance", "all");
    Shape prices = shape("t", column(1, "id", ValueKind.INT32), column(2, "n", ValueKind.NUMERIC));
    Verbatim nan = new Verbatim("NaN");
    host.send(host.begin(prices), host.control(prices, Op.END), host.insert(prices, 1, nan));

    host.db.execute("ALTER TABLE t MODIFY COLUMN n Nullable(String)");
    Change begin = host.begin(prices);
    host.send(
        begin,
        host.change(prices, Op.READ, null, row(1, nan)),
        Change.control(prices, Op.SWEEP, begin.commit(), 0));

    assertThat(host.deadLetters).hasSize(1);
    assertThat(host.rows("t_current")).containsExactly("1 NaN");
  }

  @Test
  void aWorkersLastCommitCoversEverythingItDelivered() {
    host.capabilities = HostCapabilities.CONNECT_WORKER;
    host.settings.put(SinkConfig.BATCH_INTERVAL, "60000");
    host.settings.put(SinkConfig.BATCH_WAIT, "60000");
    host.send(host.begin(T), host.insert(T, 1, "a"));
    host.put(host.insert(T, 2, "b"));
    assertThat(host.confirmed()).isEqualTo(3);
    assertThat(host.rows("t_current")).hasSize(2);
  }

  @Test
  void workForARevokedPartitionIsDropped() {
    host.capabilities = HostCapabilities.CONNECT_WORKER;
    host.send(host.begin(T), host.insert(T, 1, "a"));
    proxy.refuse();
    host.put(host.insert(T, 2, "b"), host.control(T, Op.TRUNCATE));
    host.task().close(List.of(SinkTaskDriver.PARTITION));

    proxy.restore();
    Waits.await("an empty buffer").until(() -> host.task().status().bufferedBytes() == 0);
    assertThat(host.rows("t_current")).containsExactly("1 a");
    assertThat(host.confirmed()).isEqualTo(2);
  }

  @Test
  void showsItsStatusOnJmx() throws JMException {
    host.settings.put("name", "watched");
    host.send(host.begin(T), host.insert(T, 1, "a"));
    var beans = ManagementFactory.getPlatformMBeanServer();
    var pattern = new ObjectName("io.walhouse:type=sink,connector=\"watched\",*");
    ObjectName name = beans.queryNames(pattern, null).iterator().next();
    assertThat(beans.getAttribute(name, "Rows")).isEqualTo(1L);
    assertThat(((CompositeData) beans.getAttribute(name, "Status")).get("bufferedBytes"))
        .isEqualTo(0L);

    host.crash();
    assertThat(beans.queryNames(pattern, null)).isEmpty();
  }
}
