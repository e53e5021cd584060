package io.walhouse.sink;

import static io.walhouse.sink.TestShapes.column;
import static io.walhouse.sink.TestShapes.shape;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import io.walhouse.contract.Change;
import io.walhouse.contract.Op;
import io.walhouse.contract.Shape;
import io.walhouse.contract.ValueKind;
import io.walhouse.sink.client.ClickHouseClient;
import io.walhouse.sink.client.ServerUnavailableException;
import io.walhouse.sink.config.SinkConfig;
import io.walhouse.testkit.ClickHouseServer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a server forbids, or cannot do for now. */
class ServerLimitsTest {
  private static final Shape T = shape("t", column(1, "id", ValueKind.INT32));
  private static final Shape OWN = shape("own", column(1, "id", ValueKind.TEXT));

  private static String fixed(String... settings) {
    return Stream.of(settings)
        .map("<%1$s><readonly/></%1$s>"::formatted)
        .collect(Collectors.joining());
  }

  @Test
  void goesWithoutTheTuningThatAProfileForbids() {
    String profile =
        "<async_insert>1</async_insert><constraints><max_query_size><max>300000</max></max_query_size>"
            + fixed(
                "async_insert",
                "optimize_on_insert",
                "max_partitions_per_insert_block",
                "max_table_size_to_drop",
                "mutations_sync",
                "allow_nondeterministic_mutations",
                "allow_suspicious_low_cardinality_types",
                "merge_tree_min_bytes_for_wide_part",
                "merge_tree_index_granularity")
            + "</constraints>";
    try (ClickHouseServer server = ClickHouseServer.start("", "", profile);
        SinkTaskDriver host = new SinkTaskDriver(server.createDatabase())) {
      host.db.execute(
          "CREATE TABLE own (id String) ENGINE = ReplacingMergeTree ORDER BY id",
          "INSERT INTO own SELECT repeat('k', 500) || toString(number) FROM numbers(501)");

      host.send(host.begin(T), host.begin(OWN), host.insert(T, 1));
      host.send(host.control(T, Op.TRUNCATE), host.insert(T, 2));
      host.send(
          IntStream.rangeClosed(1, 500)
              .mapToObj(id -> host.delete(OWN, "k".repeat(500) + id))
              .toArray(Change[]::new));

      assertThat(host.rows("t_current")).containsExactly("2");
      assertThat(host.rows("own_current")).containsExactly("k".repeat(500) + 0);
    }
  }

  @Test
  void refusesAProfileThatWouldAcknowledgeRowsBeforeItHasThem() {
    String profile =
        "<async_insert>1</async_insert><wait_for_async_insert>0</wait_for_async_insert><constraints>"
            + fixed("async_insert", "wait_for_async_insert")
            + "</constraints>";
    try (ClickHouseServer server = ClickHouseServer.start("", "", profile);
        SinkTaskDriver host = new SinkTaskDriver(server.createDatabase())) {
      assertThatThrownBy(host::task)
          .isInstanceOf(ActionableException.class)
          .hasMessageContainingAll("wait_for_async_insert = 1", "Remove the constraint");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {107, 425, 500})
  void troubleOfTheStorageIsTransient(int code) {
    String failing =
        "SELECT throwIf(1, 'storage', toInt16(%d)) SETTINGS allow_custom_error_code_in_throwif = 1";
    try (SinkTaskDriver host = new SinkTaskDriver();
        ClickHouseClient client = new ClickHouseClient(new SinkConfig(host.settings))) {
      assertThatThrownBy(() -> client.execute(failing.formatted(code)))
          .isInstanceOf(ServerUnavailableException.class)
          .hasMessageContaining("Code: " + code);
    }
  }
}
